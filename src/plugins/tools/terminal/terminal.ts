// dsh's end of one terminal: it types, follows the screen, and tells when the program has come to rest.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOutcome } from '../../../contracts/jobs.ts';
import type { Helper } from '../../../util/helper-process.ts';
import { AWAITS_INPUT, type Request, type Signal } from './relay/protocol.ts';
import { Screen } from './screen.ts';

const POLL_MS = 20;
/** A single probe may come before the program has been handed what was typed. */
const PROBES_IF_QUIET = 3;
/** While output goes on, as it does from a job in the background. */
const PROBES_IF_PRINTING = 50;
/** Between two sends. A program that asks and never reads would pile them up. */
const MOST_ANSWERS = 1000;

type WaitReason = 'stdin_read' | 'inferred_idle' | 'timeout' | 'session_exit' | 'interrupted';

export interface WaitLimits {
  idleMs: number;
  timeoutMs: number;
}

export class Terminal {
  /** Resolves once all its processes have gone and the last output is on the screen. */
  readonly done: Promise<JobOutcome>;
  screen: Pick<Screen, 'lines' | 'take'>;
  readonly #relay: Helper;
  #hasEnded = false;
  #stirredAt = 0;
  #answers = 0;
  /** A probe is stale if something was sent after it. */
  #probe?: 'pending' | 'stale';
  /** How many probes in a row found the program waiting for input: in all, and since its last output. */
  #waiting = { probes: 0, quietProbes: 0 };

  constructor(relay: Helper) {
    this.#relay = relay;
    const screen = new Screen((text) => {
      if (this.#answers++ < MOST_ANSWERS) this.#request({ kind: 'type', text });
    });
    this.screen = screen;
    relay.child.stderr.on('data', (answer: Buffer) => this.#hear(answer.toString()));
    this.done = this.#follow(screen);
  }

  type(text: string): void {
    this.#answers = 0;
    this.#request({ kind: 'type', text });
  }

  signal(signal: Signal): void {
    this.#request({ kind: 'signal', signal });
  }

  close(): Promise<void> {
    return this.#relay.stop();
  }

  /** An abort interrupts the program, as Ctrl-C would. */
  async wait({ idleMs, timeoutMs }: WaitLimits, signal?: AbortSignal): Promise<WaitReason> {
    const deadline = (this.#stirredAt = performance.now()) + timeoutMs;
    this.#waiting = { probes: 0, quietProbes: 0 };
    if (this.#probe) this.#probe = 'stale';
    while (!this.#hasEnded) {
      const { probes, quietProbes } = this.#waiting;
      if (signal?.aborted) {
        this.signal('SIGINT');
        return 'interrupted';
      }
      if (quietProbes >= PROBES_IF_QUIET || probes >= PROBES_IF_PRINTING) return 'stdin_read';
      if (performance.now() - this.#stirredAt >= idleMs) return 'inferred_idle';
      if (performance.now() >= deadline) return 'timeout';
      if (!this.#probe) this.#request({ kind: 'probe' });
      this.#probe ??= 'pending';
      await sleep(POLL_MS);
    }
    return 'session_exit';
  }

  #request(request: Request): void {
    if (this.#relay.input.writable) this.#relay.input.write(`${JSON.stringify(request)}\n`);
  }

  #hear(answer: string): void {
    const { probes, quietProbes } = this.#waiting;
    this.#waiting =
      this.#probe === 'pending' && answer === AWAITS_INPUT
        ? { probes: probes + 1, quietProbes: quietProbes + 1 }
        : { probes: 0, quietProbes: 0 };
    this.#probe = undefined;
  }

  /** Reads no faster than the screen takes it, which holds back a program that prints without end. */
  async #follow(screen: Screen): Promise<JobOutcome> {
    const { child, ended } = this.#relay;
    for await (const text of child.stdout.setEncoding('utf8')) {
      this.#waiting.quietProbes = 0;
      await screen.write(text as string);
      this.#waiting.quietProbes = 0;
      this.#stirredAt = performance.now();
    }
    const signal = await ended;
    this.screen = screen.freeze();
    this.#hasEnded = true;
    const detail = signal ? `killed by signal: ${signal}` : `exit code: ${child.exitCode ?? 0}`;
    return { failed: child.exitCode !== 0, detail };
  }
}
