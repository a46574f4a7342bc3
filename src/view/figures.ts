// Numbers as people read them at a glance.
import type { Tally } from './items.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** Whole seconds, for a clock that ticks. */
export function clock(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (ms < MINUTE) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return ms < HOUR ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export const duration = (ms: number): string =>
  ms < 10_000 ? `${(Math.max(100, ms) / 1000).toFixed(1)}s` : clock(ms);

export function ago(ms: number): string {
  if (ms < MINUTE) return 'just now';
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m ago`;
  return ms < DAY ? `${Math.floor(ms / HOUR)}h ago` : `${Math.floor(ms / DAY)}d ago`;
}

export function compact(count: number): string {
  if (count < 1000) return String(count);
  const [value, unit] = count < 999_500 ? [count / 1e3, 'k'] : [count / 1e6, 'M'];
  return `${value < 10 ? Number(value.toFixed(1)) : Math.round(value)}${unit}`;
}

export const cachedShare = ({ cachedTokens, inputTokens }: Tally): string | undefined =>
  cachedTokens === undefined || inputTokens === 0
    ? undefined
    : `${Math.floor((100 * cachedTokens) / inputTokens)}%`;

export function tokensUsed(tally: Tally): string {
  const cached = cachedShare(tally);
  return `${compact(tally.inputTokens)} in${cached ? ` (${cached} cached)` : ''}, ${compact(tally.outputTokens)} out`;
}

/** Nothing for what was free or is unknown. A `+` marks a sum of which a part is unknown. */
export function spent({ costUsd, hasUnpriced }: Pick<Tally, 'costUsd' | 'hasUnpriced'>): string | undefined {
  if (!costUsd) return undefined;
  const rounded = Number(costUsd.toPrecision(1));
  const digits = rounded < 0.01 ? Math.min(6, -Math.floor(Math.log10(rounded))) : 2;
  return `$${Math.max(1e-6, costUsd).toFixed(digits)}${hasUnpriced ? '+' : ''}`;
}

/** Joins the parts that are known. */
export const dotted = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' · ');
