// Turns the rules into dsh's own where it has the like, and into guards where it has not.
import { dirname, relative } from 'node:path';
import { questionAbout } from '../../../contracts/approval.ts';
import { settingsFolder, twinOf } from '../../../contracts/host.ts';
import type { Rule } from '../../../contracts/rules.ts';
import type { ToolDecision, ValidToolCall } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser, warnUserOnce } from '../../../shared/notices.ts';
import { messageOf, orNothing, UsageError } from '../../../util/errors.ts';
import { isRecord } from '../../../util/json.ts';
import { displayPath, isWithin } from '../../../util/paths.ts';
import { readSettingsFile } from '../../../util/settings-file.ts';
import { readText } from '../../../util/text.ts';
import { translate, type Wildcard } from './translate.ts';

/** Each takes a mount in the sandbox. */
const MOST_HIDDEN = 200;

interface Named<Kind = Rule | Wildcard> {
  rule: Kind;
  name: string;
}
interface Settings {
  file: string;
  permissions: Record<string, unknown>;
}

async function blockerFor(wildcard: Wildcard): Promise<(call: ValidToolCall) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const matches = picomatch([wildcard.glob, `${wildcard.glob}/**`], { dot: true });
  if (wildcard.kind === 'tools') return ({ name }) => matches(name);
  const { access, folder } = wildcard;
  return ({ escalation }) =>
    (escalation?.[access === 'read' ? 'reads' : 'writes'] ?? []).some(
      (path) => isWithin(folder, path) && matches(relative(folder, path)),
    );
}

/** Commands and searches know no wildcards, so what matches when a turn starts is hidden from them by name. */
function hideMatches(ctx: Context, { rule, name }: Named<Wildcard>): void {
  if (rule.kind !== 'paths' || rule.access !== 'read' || rule.sparesCommands) return;
  const workspace = settingsFolder(ctx.host);
  const isEverywhere = rule.glob.startsWith('**/') && isWithin(rule.folder, workspace);
  const options = {
    cwd: isEverywhere ? workspace : rule.folder,
    ignore: ['**/node_modules/**', '**/.git/**'],
    absolute: true,
    dot: true,
    onlyFiles: false,
    expandDirectories: false,
    followSymbolicLinks: false,
  };
  const seen = new Set<string>();
  const hide = async () => {
    const { glob } = await import('tinyglobby');
    for (const path of await glob(rule.glob, options)) {
      if (seen.has(path)) continue;
      if (seen.add(path).size <= MOST_HIDDEN)
        await ctx.rules.addDeny({ kind: 'read', path: path.replace(/\/$/, '') });
      else if (seen.size === MOST_HIDDEN + 1)
        warnUser(
          ctx,
          `${name} matches more than the ${MOST_HIDDEN} files that commands can be kept from. Name their folder.`,
        );
    }
  };
  let hiding: Promise<void> | undefined;
  // Before whatever else reads files for a step, as an `@` mention does.
  ctx.on(
    'agent/pre-step',
    ({ agent, step }, next) => {
      if (!hiding || (step === 1 && !agent.parent)) hiding = hide();
      return hiding.then(() => next());
    },
    { prepend: true },
  );
}

/** The rules of one list, each with the words that name it. A wildcard also stands for its twin in a worktree. */
function rulesIn(ctx: Context, settings: readonly Settings[], list: 'deny' | 'ask'): Named[] {
  const workspace = settingsFolder(ctx.host);
  const withTwin = (rule: Rule | Wildcard) => {
    const folder = rule.kind === 'paths' && twinOf(ctx.host, rule.folder);
    return folder ? [rule, { ...rule, folder }] : [rule];
  };
  return settings.flatMap(({ file, permissions }) =>
    [permissions[list] ?? []].flat().flatMap((text) => {
      const name = `The ${list} rule ${JSON.stringify(text)} in ${displayPath(file, workspace)}`;
      try {
        return translate(text, dirname(dirname(file)), workspace)
          .flatMap(withTwin)
          .map((rule) => ({ rule, name }));
      } catch (error) {
        warnUser(ctx, `${name} is skipped: ${messageOf(error)}`);
        return [];
      }
    }),
  );
}

/** Outermost, so that no hook's "allow" waives the question. */
function askBefore(ctx: Context, rules: readonly Named[]): void {
  async function decide(call: ValidToolCall, next: () => Promise<ToolDecision>): Promise<ToolDecision> {
    const decision = await next();
    // The user is asked anyway, about more.
    if (decision.kind !== 'allow') return decision;
    for (const { rule, name } of rules) {
      const matches =
        'glob' in rule ? (await blockerFor(rule))(call) : await ctx.rules.matching([rule], call);
      if (matches) return { kind: 'ask', question: questionAbout(call, name) };
    }
    return decision;
  }
  if (rules.length > 0) ctx.on('tools/pre-execute', decide, { prepend: true });
}

/** A damaged file that holds rules stops the start, since what they protect would lie open. */
function skip(ctx: Context, file: string, error: unknown): undefined {
  if (!/(?:deny|ask)["']?\s*:\s*\[\s*["']/.test(orNothing(() => readText(file)) ?? '')) {
    warnUserOnce(ctx, messageOf(error));
    return;
  }
  const remedy = 'Its rules would not hold. Mend it, or disable the row "claude-rules".';
  throw new UsageError('INVALID_CONFIG', `${messageOf(error)} ${remedy}`);
}

export async function enforce(ctx: Context, files: readonly string[]): Promise<void> {
  const settings: Settings[] = [];
  for (const file of files) {
    const { permissions } =
      (await readSettingsFile(file).catch((error: unknown) => skip(ctx, file, error))) ?? {};
    if (isRecord(permissions)) settings.push({ file, permissions });
  }
  askBefore(ctx, rulesIn(ctx, settings, 'ask'));

  for (const { rule, name } of rulesIn(ctx, settings, 'deny')) {
    if ('glob' in rule) {
      const blocks = await blockerFor(rule);
      ctx.on('tools/guard', (call) =>
        blocks(call) ? `${name} blocks this. Do not work around it.` : undefined,
      );
      hideMatches(ctx, { rule, name });
    } else {
      await ctx.rules
        .addDeny(rule)
        .catch((error: unknown) => warnUser(ctx, `${name} is skipped: ${messageOf(error)}`));
    }
  }
}
