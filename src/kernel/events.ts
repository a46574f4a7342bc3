// The five ways to dispatch an event. Context gives them their types.
import { memoized } from '../util/memo.ts';
import type { Disposer } from './effects.ts';
import type { Fiber } from './fiber.ts';
import type { Scope } from './scope.ts';

export interface Listener {
  call: (...args: unknown[]) => unknown;
  scope: Scope;
  fiber: Fiber;
}

const isAnswer = (result: unknown) => result != null && result !== false;

const NOBODY: readonly Listener[] = [];
const heardFrom = memoized((all: readonly Listener[]) =>
  memoized((from: Scope) => all.filter(({ scope }) => from.chain.includes(scope))),
);

export class EventBus {
  // Lists are replaced, never changed, so a dispatch is not disturbed by listeners that come and go.
  readonly #listeners = new Map<string, readonly Listener[]>();

  add(name: string, listener: Listener, prepend: boolean): Disposer {
    const current = () => this.#listeners.get(name) ?? [];
    this.#listeners.set(name, prepend ? [listener, ...current()] : [...current(), listener]);
    return () =>
      this.#listeners.set(
        name,
        current().filter((other) => other !== listener),
      );
  }

  /** Every listener, whatever its scope, by the event's name. */
  get listeners(): ReadonlyMap<string, readonly Listener[]> {
    return this.#listeners;
  }

  /** A listener hears its own scope and that scope's descendants. */
  #hearing(name: string, from: Scope): readonly Listener[] {
    const all = this.#listeners.get(name);
    return all ? heardFrom(all)(from) : NOBODY;
  }

  emit(from: Scope, name: string, args: unknown[]): void {
    for (const { call, fiber } of this.#hearing(name, from)) {
      const report = (error: unknown) => {
        if (name !== 'kernel/error') fiber.report(error);
      };
      try {
        const result = call(...args);
        if (result instanceof Promise) result.catch(report);
      } catch (error) {
        report(error);
      }
    }
  }

  async parallel(from: Scope, name: string, args: unknown[]): Promise<void> {
    const outcomes = await Promise.allSettled(
      this.#hearing(name, from).map(async ({ call }) => await call(...args)),
    );
    const errors = outcomes.flatMap((outcome) =>
      outcome.status === 'rejected' ? [outcome.reason as unknown] : [],
    );
    if (errors.length > 0) throw new AggregateError(errors, `${name}: ${errors.map(String).join('; ')}`);
  }

  async serial(from: Scope, name: string, args: unknown[]): Promise<unknown> {
    for (const { call } of this.#hearing(name, from)) {
      const result = await call(...args);
      if (isAnswer(result)) return result;
    }
    return undefined;
  }

  bail(from: Scope, name: string, args: unknown[]): unknown {
    for (const { call } of this.#hearing(name, from)) {
      const result = call(...args);
      if (isAnswer(result)) return result;
    }
    return undefined;
  }

  waterfall(from: Scope, name: string, payload: unknown, innermost: (payload: unknown) => unknown): unknown {
    const listeners = this.#hearing(name, from);
    const run = (index: number, current: unknown): unknown => {
      const listener = listeners[index];
      if (!listener) return innermost(current);
      return listener.call(current, (changed: unknown = current) => run(index + 1, changed));
    };
    return run(0, payload);
  }
}
