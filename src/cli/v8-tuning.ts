// V8's defaults suit code that runs millions of times, and a step's code runs some dozen times. On Node 20 it would
// learn nothing about a function in its first eight calls, and then spend more on optimising the parsers than that
// saves. The price is that a worker thread starts without Node's caches. Later versions have other flags, and less
// need of them.
import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // How many calls pass before V8 starts to learn about a function.
  { name: 'interrupt-budget-factor-for-feedback-allocation', usual: 8, tuned: 3 },
  // How much code it gathers for its quick compiler, each run of which holds up the main thread.
  { name: 'baseline-batch-compilation-threshold', usual: 4096, tuned: 30_000 },
  // How much a function must run before the optimiser takes it up.
  { name: 'interrupt-budget', usual: 67_584, tuned: 2_000_000 },
];

const setFlags = (to: 'usual' | 'tuned') =>
  setFlagsFromString(FLAGS.map((flag) => `--${flag.name}=${flag[to]}`).join(' '));

let isTuned = false;

/** Has V8 learn sooner and optimise later. It would slow start-up, whose code runs only once or twice. */
export function retuneV8(): void {
  if (isTuned || !process.version.startsWith('v20.')) return;
  setFlags('tuned');
  isTuned = true;
}

/** V8 takes a code cache, be it ours or Node's own, only under the flags that it was made with. */
export function underUsualFlags<Result>(work: () => Result): Result {
  if (!isTuned) return work();
  setFlags('usual');
  isTuned = false;
  try {
    return work();
  } finally {
    retuneV8();
  }
}
