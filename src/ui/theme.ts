// Every colour comes from here. A theme file maps each token to words such as "bold cyan" or "bg#10301c".
import chalk, { modifierNames, type ChalkInstance, type ColorName } from 'chalk';
import ansi from '../../themes/ansi.json';
import colourBlindDark from '../../themes/colour-blind-dark.json';
import colourBlindLight from '../../themes/colour-blind-light.json';
import dark from '../../themes/dark.json';
import highContrastDark from '../../themes/high-contrast-dark.json';
import highContrastLight from '../../themes/high-contrast-light.json';
import light from '../../themes/light.json';

export type Token = keyof typeof ansi;
export type Styles = Record<Token, string>;
export type Paint = (text: string) => string;
export type Background = 'dark' | 'light';

export interface Theme extends Record<Token, Paint> {
  /** Tells it from other themes, where functions cannot be compared. */
  id: string;
  hasColour: boolean;
  /** Whether changed lines get a background, which leaves their foreground free for syntax. */
  fillsDiffs: boolean;
}

export const THEMES = {
  ansi,
  dark,
  light,
  'high-contrast-dark': { ...dark, ...highContrastDark },
  'high-contrast-light': { ...light, ...highContrastLight },
  'colour-blind-dark': { ...dark, ...colourBlindDark },
  'colour-blind-light': { ...light, ...colourBlindLight },
} satisfies Record<string, Styles>;
type ThemeName = keyof typeof THEMES;

export const isThemeName = (name: string): name is ThemeName => Object.hasOwn(THEMES, name);

/** The names that stand for a dark or a light theme, and what each is while the background is unknown. */
export const ADAPTIVE = new Map<string, Record<Background | 'unknown', ThemeName>>([
  ['auto', { dark: 'dark', light: 'light', unknown: 'ansi' }],
  ...(['high-contrast', 'colour-blind'] as const).map(
    (name) => [name, { dark: `${name}-dark`, light: `${name}-light`, unknown: `${name}-dark` }] as const,
  ),
]);

/** Reads a terminal's report, such as `rgb:ffff/ffff/dddd`. */
export function backgroundOf(colour: string): Background | undefined {
  const parts = /^rgba?:([\da-f]+)\/([\da-f]+)\/([\da-f]+)/i.exec(colour)?.slice(1);
  if (!parts) return undefined;
  const [red = 0, green = 0, blue = 0] = parts.map((hex) => parseInt(hex, 16) / (16 ** hex.length - 1));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 0.5 ? 'light' : 'dark';
}

let themesLoaded = 0;

export const isModifier = (word: string): boolean => (modifierNames as readonly string[]).includes(word);

function withWord(style: ChalkInstance, word: string): ChalkInstance {
  if (word.startsWith('#')) return style.hex(word);
  return word.startsWith('bg#') ? style.bgHex(word.slice(2)) : style[word as ColorName];
}

/** Sixteen colours are too few to come near a theme's own, and 256 have no tint faint enough to lie behind code. */
function withinReach(styles: Styles): Styles {
  const isExact = (token: Token) => styles[token].includes('#');
  if (chalk.level === 1) return (Object.keys(ansi) as Token[]).some(isExact) ? ansi : styles;
  if (chalk.level === 3 || !isExact('added')) return styles;
  const { addedWord, removedWord } = ansi;
  return { ...styles, added: styles.success, removed: styles.error, addedWord, removedWord };
}

/** Without colour, bold and reverse video remain, as https://no-color.org allows. */
export function loadTheme(source: ThemeName | Styles, hasColour = true): Theme {
  // Chalk turns everything off wherever CI is set, but this is a terminal.
  chalk.level ||= 1;
  const styles = hasColour ? withinReach(typeof source === 'string' ? THEMES[source] : source) : ansi;
  const paints = (Object.keys(ansi) as Token[]).map((token) => {
    const words = styles[token].split(' ').filter((word) => word && (hasColour || isModifier(word)));
    return [token, words.reduce(withWord, chalk)];
  });
  return {
    ...(Object.fromEntries(paints) as Record<Token, Paint>),
    id: String(++themesLoaded),
    hasColour,
    fillsDiffs: styles.added.includes('bg'),
  };
}
