// The user's own themes: `themes/<name>.json` under `$DSH_HOME` or the workspace's `.dsh`.
import { join } from 'node:path';
import { backgroundColorNames, foregroundColorNames, modifierNames } from 'chalk';
import type { Host } from '../../../contracts/host.ts';
import { ADAPTIVE, isModifier, isThemeName, THEMES, type Styles } from '../../../ui/theme.ts';
import { configError } from '../../../util/config-location.ts';
import { UsageError } from '../../../util/errors.ts';
import { namesIn } from '../../../util/files.ts';
import { displayPath } from '../../../util/paths.ts';
import { settingsFolders } from '../../../util/project.ts';
import { readSettingsFile } from '../../../util/settings-file.ts';
import { suggest } from '../../../util/suggest.ts';

const BUILT_IN = [...ADAPTIVE.keys(), ...Object.keys(THEMES)];
const MAY_FILL = ['added', 'removed', 'addedWord', 'removedWord', 'match'];

/** By name. A project's file replaces neither a built-in theme nor one of the user's. */
function themeFiles({ home, workspace }: Host): Map<string, string> {
  const projects = settingsFolders(workspace).map((folder) => join(folder, '.dsh', 'themes'));
  const files = [...projects.reverse(), join(home, 'themes')].flatMap((folder) =>
    namesIn(folder)
      .filter((file) => /\.json$/i.test(file))
      .map((file) => [file.slice(0, -'.json'.length).toLowerCase(), join(folder, file)] as const),
  );
  return new Map(files.filter(([name]) => !BUILT_IN.includes(name)));
}

export const themeNames = (host: Host): string[] => [...BUILT_IN, ...themeFiles(host).keys()];

const STYLE_NAMES = [...modifierNames, ...foregroundColorNames, ...backgroundColorNames];

const asChalkSpells = (word: string): string =>
  STYLE_NAMES.find((name) => name.toLowerCase() === word.toLowerCase()) ?? word.toLowerCase();

function flawIn(token: string, word: string): string | undefined {
  const isAmong = (names: readonly string[]) => names.includes(word);
  if (word === 'hidden') return 'text cannot be hidden';
  if (isModifier(word)) return undefined;
  const isBackground = /^bg#(?:[\da-f]{3}){1,2}$/i.test(word) || isAmong(backgroundColorNames);
  if (!isBackground && !/^#(?:[\da-f]{3}){1,2}$/i.test(word) && !isAmong(foregroundColorNames))
    return `"${word}" is no style. Use words such as bold, cyan, #6cc7e0 or bg#10301c`;
  // A command that awaits approval must stay readable, whoever wrote the theme.
  if (token === 'strong') return 'it keeps the colours of the terminal, and takes only words such as bold';
  return isBackground && !MAY_FILL.includes(token)
    ? `only ${MAY_FILL.join(', ')} take a background`
    : undefined;
}

/** Throws a `UsageError` that names the file and the fault. */
export async function readTheme(host: Host, name: string): Promise<Styles> {
  const file = themeFiles(host).get(name);
  const data = file && (await readSettingsFile(file));
  if (!data)
    throw new UsageError('NO_THEME', `There is no theme "${name}". ${suggest(name, themeNames(host))}`);
  const fault = (problem: string) => configError(displayPath(file, host.workspace), problem);
  const { extends: named = 'ansi', ...own } = data;
  const base = typeof named === 'string' ? named.toLowerCase() : '';
  if (!isThemeName(base)) throw fault(`"extends" must be one of ${Object.keys(THEMES).join(', ')}.`);
  const styles: Record<string, string> = { ...THEMES[base] };
  const tokens = Object.keys(THEMES.ansi);
  for (const [token, style] of Object.entries(own)) {
    if (!tokens.includes(token)) throw fault(`there is no token "${token}". ${suggest(token, tokens)}`);
    if (typeof style !== 'string') throw fault(`${token}: expected text, such as "bold cyan".`);
    const words = style
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(asChalkSpells);
    const flaw = words.map((word) => flawIn(token, word)).find(Boolean);
    if (flaw) throw fault(`${token}: ${flaw}.`);
    styles[token] = words.join(' ');
  }
  return styles as Styles;
}
