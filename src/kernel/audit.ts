// Explains why parts of a tree are not running.
import { messageOf } from '../util/errors.ts';
import type { Fiber } from './fiber.ts';

export interface Finding {
  fiber: Fiber;
  problem: string;
}

function deepestCause(error: unknown, depth = 0): unknown {
  const cause = error instanceof Error && depth < 10 ? error.cause : undefined;
  return cause === undefined ? error : deepestCause(cause, depth + 1);
}

function problemOf(fiber: Fiber): string | undefined {
  if (fiber.state === 'failed') return `failed: ${messageOf(deepestCause(fiber.error))}`;
  if (fiber.state !== 'pending') return undefined;
  return `is waiting for the service ${fiber.missing.map((name) => `"${name}"`).join(' and ')}`;
}

/** Failures come first, since waiting is usually their consequence. */
export function audit(fibers: Iterable<Fiber>): Finding[] {
  const findings = [...fibers].flatMap((fiber) => {
    const problem = problemOf(fiber);
    return problem === undefined ? [] : [{ fiber, problem }];
  });
  return findings.sort((a, b) => Number(b.fiber.state === 'failed') - Number(a.fiber.state === 'failed'));
}
