// The kernel knows no service and no event but its own. Contracts add theirs by merging into these interfaces.
import type { Fiber } from './fiber.ts';

export interface Services {}

/** Broadcast synchronously. A listener's failure is reported and stops nothing. */
export interface EmitEvents {
  /** An observer or a disposer failed. */
  'kernel/error'(error: unknown, fiber: Fiber): void;
  'kernel/state'(fiber: Fiber): void;
}

/** All listeners run at once and are awaited. Failures are thrown together as an `AggregateError`. */
export interface ParallelEvents {}

/** Listeners are awaited in order, until one gives something other than null, undefined or false. */
export interface SerialEvents {}

/** Like serial events, but synchronous. */
export interface BailEvents {}

/** Declared as `(payload) => result`. Listeners wrap that function, the first one outermost. */
export interface WaterfallEvents {}

export type Awaitable<T> = T | Promise<T>;
export type ArgumentsOf<F> = F extends (...args: infer A) => unknown ? A : never;
export type ResultOf<F> = F extends (...args: never[]) => infer R ? R : never;

/** `next()` passes the payload on, or a changed one. Not calling it short-circuits. */
type Middleware<F> = F extends (payload: infer P) => infer R
  ? (payload: P, next: (payload?: P) => R) => R | Awaited<R>
  : never;

export type Listeners = EmitEvents &
  ParallelEvents &
  SerialEvents &
  BailEvents & { [Name in keyof WaterfallEvents]: Middleware<WaterfallEvents[Name]> };
