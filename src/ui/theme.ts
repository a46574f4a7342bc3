// Every colour comes from here. A theme file maps each token to words such as "bold cyan" or "bg#10301c".
import chalk, { modifierNames, type ChalkInstance, type ColorName } from 'chalk';
import ansi from '../../themes/ansi.json';
import dark from '../../themes/dark.json';
import light from '../../themes/light.json';

export type Token = keyof typeof ansi;
export type Paint = (text: string) => string;

export interface Theme extends Record<Token, Paint> {
  hasColour: boolean;
  /** Whether changed lines get a background, which leaves their foreground free for syntax. */
  fillsDiffs: boolean;
}

export const THEMES = { ansi, dark, light } satisfies Record<string, Record<Token, string>>;
export type ThemeName = keyof typeof THEMES;

const isModifier = (word: string) => (modifierNames as readonly string[]).includes(word);

function withWord(style: ChalkInstance, word: string): ChalkInstance {
  if (word.startsWith('#')) return style.hex(word);
  return word.startsWith('bg#') ? style.bgHex(word.slice(2)) : style[word as ColorName];
}

/** Without colour, bold and reverse video remain, as https://no-color.org allows. */
export function loadTheme(name: ThemeName, hasColour = true): Theme {
  // Chalk turns everything off wherever CI is set, but this is a terminal, and fields draw their caret with it.
  chalk.level ||= 1;
  // Sixteen colours are too few to come near a theme's own.
  const tokens = THEMES[hasColour && chalk.level > 1 ? name : 'ansi'];
  const paints = Object.entries(tokens).map(([token, style]) => {
    const words = style.split(' ').filter((word) => hasColour || isModifier(word));
    return [token, words.reduce(withWord, chalk)];
  });
  const fillsDiffs = tokens.added.includes('bg');
  return { ...(Object.fromEntries(paints) as Record<Token, Paint>), hasColour, fillsDiffs };
}
