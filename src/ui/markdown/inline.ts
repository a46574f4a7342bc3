import type { MarkedToken, Token } from 'marked';
import { inert } from '../../view/inert.ts';
import type { Theme } from '../theme.ts';

/** Numeric references stay as they are written, since they could spell a control character. */
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: '\xa0' };

function paintToken(token: MarkedToken, theme: Theme): string {
  switch (token.type) {
    case 'text':
      if (token.tokens) return paintInline(token.tokens, theme);
      return token.raw.replace(/&(amp|lt|gt|quot|nbsp);/g, (raw, name: string) => ENTITIES[name] ?? raw);
    case 'escape':
      return token.text;
    case 'strong':
      return theme.strong(paintInline(token.tokens, theme));
    case 'em':
      return theme.emphasis(paintInline(token.tokens, theme));
    case 'del':
      // One tilde is far more often "about" or a home folder than a deletion.
      return token.raw.startsWith('~~') ? theme.struck(paintInline(token.tokens, theme)) : token.raw;
    case 'codespan':
      return theme.hasColour ? theme.code(token.text) : `\`${token.text}\``;
    case 'br':
      return '\n';
    case 'link':
    case 'image':
      // The address always shows, so that a label cannot pass for another one.
      if (token.type === 'link' && (token.autolink || token.text === token.href))
        return theme.link(token.text);
      return `${theme.link(paintInline(token.tokens, theme))} ${theme.muted(`(${inert(token.href)})`)}`;
    default:
      return token.raw;
  }
}

export const paintInline = (tokens: readonly Token[], theme: Theme): string =>
  tokens.map((token) => paintToken(token as MarkedToken, theme)).join('');
