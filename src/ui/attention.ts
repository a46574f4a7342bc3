// Tells a user who is elsewhere what dsh is doing: through the window's title, and by one notification.
// Neither ever holds conversation text.
import { oneLine } from '../view/inert.ts';
import { own } from '../view/wording.ts';

type Activity = 'idle' | 'working' | 'waiting';
/** How a notification is sent. */
type Alert = 'osc9' | 'bell' | 'off';

const LONG_WORK_MS = 20_000;

/** A terminal cannot be asked whether it knows OSC 9, and tmux passes on only the bell. */
export function alertFor({ TERM = '', TERM_PROGRAM = '', TMUX }: NodeJS.ProcessEnv): Alert {
  return !TMUX && TERM !== 'dumb' && /iterm|wezterm|ghostty|kitty|foot|warp/i.test(`${TERM} ${TERM_PROGRAM}`)
    ? 'osc9'
    : 'bell';
}

export class Attention {
  /** Unknown until the terminal reports it. */
  hasFocus?: boolean;
  readonly #name: string;
  readonly #alert: Alert;
  #activity: Activity = 'idle';
  #busySince?: number;
  #state?: string;

  /** `place` tells this window from others. */
  constructor(place: string, alert: Alert) {
    this.#name = `${own('dsh ·')} ${oneLine(place, 40)}`;
    this.#alert = alert;
  }

  get title(): string {
    return this.#state ? `${this.#name}${own(` · ${this.#state}`)}` : this.#name;
  }

  /** Gives the notification that is due, as bytes for the terminal. */
  update(activity: Activity, now: number): string {
    if (activity === this.#activity) return '';
    const wasLong = now - (this.#busySince ?? now) > LONG_WORK_MS;
    this.#activity = activity;
    this.#state = activity === 'idle' ? 'done' : activity;
    this.#busySince = activity === 'idle' ? undefined : (this.#busySince ?? now);
    const hasFinished = activity === 'idle' && wasLong;
    const text =
      activity === 'waiting' ? 'dsh is waiting for your answer' : hasFinished && 'dsh has finished';
    if (!text || this.hasFocus || this.#alert === 'off') return '';
    return this.#alert === 'osc9' ? `\x1b]9;${own(text)}\x07` : '\x07';
  }
}
