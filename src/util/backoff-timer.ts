const FIRST_MS = 15;
const LONGEST_MS = 1000;

/** Looks ever more rarely for two seconds after each `restart`, and then for as long as `look` gives true. */
export class BackoffTimer {
  readonly #look: (mayBeLast: boolean) => boolean;
  #timer?: NodeJS.Timeout;

  constructor(look: (mayBeLast: boolean) => boolean) {
    this.#look = look;
  }

  restart(delayMs = FIRST_MS): void {
    this.stop();
    this.#timer = setTimeout(() => {
      const mayBeLast = delayMs >= LONGEST_MS;
      if (this.#look(mayBeLast) || !mayBeLast) this.restart(Math.min(delayMs * 2, LONGEST_MS));
    }, delayMs).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
