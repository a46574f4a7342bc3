const FIRST_MS = 15;
const LONGEST_MS = 1000;

/** Looks ever more rarely for two seconds after each `restart`, and then for as long as `look` gives true. */
export class BackoffTimer {
  readonly #look: () => boolean;
  #timer?: NodeJS.Timeout;

  constructor(look: () => boolean) {
    this.#look = look;
  }

  restart(delayMs = FIRST_MS): void {
    this.stop();
    this.#timer = setTimeout(() => {
      if (this.#look() || delayMs < LONGEST_MS) this.restart(Math.min(delayMs * 2, LONGEST_MS));
    }, delayMs).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
