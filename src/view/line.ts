// A line of the transcript before it has a width or colours. Its text is inert.

export type Tone = 'strong' | 'muted' | 'accent' | 'success' | 'warning' | 'error' | 'added' | 'removed';

export interface Span {
  text: string;
  tone?: Tone;
}

export interface Line {
  /** Comes first. What wraps is indented by as much. */
  gutter: Span;
  spans: readonly Span[];
  /** Cut at the edge of the window, instead of wrapped. */
  clip?: boolean;
}

export const span = (text: string, tone?: Tone): Span => ({ text, tone });
export const line = (gutter: Span, ...spans: Span[]): Line => ({ gutter, spans });

export const INDENT = span('  ');

/** Lines of which only the first carries `mark`. */
export const marked = (mark: Span, texts: readonly string[], tone?: Tone): Line[] =>
  texts.map((text, index) => line(index === 0 ? mark : INDENT, span(text, tone)));
