// A line of the transcript before it has a width or colours. Its text is inert.

type Tone = 'strong' | 'muted' | 'accent' | 'success' | 'warning' | 'error' | 'added' | 'removed';

export interface Span {
  text: string;
  tone?: Tone;
  /** It loses its padding, and then its middle, before the line wraps. */
  isPath?: boolean;
  /** dsh's own English, which the screen translates. A gutter always is. */
  isOwn?: boolean;
  /** What a screen reader gets in place of a gutter. */
  spoken?: string;
}

export interface Line {
  /** Comes first. What wraps is indented by as much. */
  gutter: Span;
  spans: readonly Span[];
  /** Prose wraps between words. `spaced` also keeps every space, `exact` wraps at the edge, and `clip` cuts there. */
  overflow?: 'spaced' | 'exact' | 'clip';
}

export const span = (text: string, tone?: Tone): Span => ({ text, tone });
export const ownSpan = (text: string, tone?: Tone): Span => ({ text, tone, isOwn: true });
export const markSpan = (text: string, tone: Tone | undefined, spoken: string): Span => ({
  text,
  tone,
  spoken,
});
export const pathSpan = (text: string, tone?: Tone): Span => ({ text, tone, isPath: true });
export const line = (gutter: Span, ...spans: Span[]): Line => ({ gutter, spans });

export const exact = (gutter: Span, ...spans: Span[]): Line => ({ gutter, spans, overflow: 'exact' });
export const spaced = (gutter: Span, ...spans: Span[]): Line => ({ gutter, spans, overflow: 'spaced' });
export const clipped = (gutter: Span, ...spans: Span[]): Line => ({ gutter, spans, overflow: 'clip' });

export const INDENT = span('  ');

/** Lines of which only the first carries a mark. */
export const marked = (first: Span, texts: readonly string[], tone?: Tone, spanOf = span): Line[] =>
  texts.map((text, index) => line(index === 0 ? first : INDENT, spanOf(text, tone)));

export const textOfLine = ({ gutter, spans }: Line): string =>
  gutter.text + spans.map(({ text }) => text).join('');
