// How dsh's own words are shown to this user. Like the locale, it holds for the whole process. Only what draws for
// a person calls `own`, so the log, exports and the model's context never depend on it.
import { setLanguage, t, type Language } from '../util/language.ts';

interface Wording {
  language?: Language | 'auto';
  screenReader?: boolean;
}

export const manner = {
  /** For a screen reader: words replace glyphs. */
  isSpoken: false,
  /** The terminal knows no escape sequence. */
  isDumb: false,
  isAscii: false,
  /** Nothing is ever redrawn. */
  isAppendOnly: false,
};

const ASCII: Record<string, string> = {
  '›': '>',
  '▸': '>',
  '✓': '+',
  '✗': 'x',
  '⊘': '-',
  '·': '-',
  '•': '*',
  '…': '...',
  '⋮': ':',
  '│': '|',
  '├': '|',
  '└': '`',
  '─': '-',
  '█': '#',
  '░': '.',
  '×': 'x',
  '↑↓': 'Up/Down',
  '←→': 'Left/Right',
  '↑': 'Up',
  '↓': 'Down',
  '←': 'Left',
  '→': '->',
};

export async function adoptManner(
  env: Readonly<Record<string, string | undefined>>,
  { language = 'auto', screenReader = false }: Wording = {},
): Promise<void> {
  const localeOf = (category: string) => [env.LC_ALL, env[category], env.LANG].find(Boolean);
  // Containers often set no locale, and the terminal in front of them reads UTF-8.
  const isUtf8 = /utf-?8/i.test(localeOf('LC_CTYPE') ?? 'UTF-8');
  manner.isSpoken = screenReader || env.INK_SCREEN_READER === 'true';
  manner.isDumb = env.TERM === 'dumb';
  manner.isAppendOnly = manner.isSpoken || manner.isDumb;
  manner.isAscii = manner.isAppendOnly || !isUtf8;
  const isChinese = isUtf8 && /^zh(?![a-z])/i.test(localeOf('LC_MESSAGES') ?? '');
  await setLanguage(language === 'auto' ? (isChinese ? 'zh' : 'en') : language);
}

/** dsh's own glyphs, as the terminal can show them. What dsh quotes is somebody else's text. */
export const glyphs = (text: string): string =>
  manner.isAscii ? text.replace(/"[^"]*"|↑↓|←→|[^\0-~]/g, (glyph) => ASCII[glyph] ?? glyph) : text;

/** dsh's own English, as the user reads it. It is never for the user's or the model's text. */
export const own = (english: string): string =>
  // A gauge repeats a figure, and is only noise when it is read out.
  glyphs(t(manner.isSpoken ? english.replace(/[█░]/g, '') : english));
