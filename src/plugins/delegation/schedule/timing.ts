// Turns what the model asked for into a rule, or says what is wrong with it.
import { Temporal } from 'temporal-polyfill';
import { DshError, messageOf } from '../../../util/errors.ts';
import { cronOf, MIN_GAP_SECONDS } from './occurrences.ts';
import type { Rule, ScheduleState, Timing } from './state.ts';
import type { Request } from './tools.ts';

const MAX_PROMPT = 4000;
const MAX_SECONDS = 10 * 366 * 86_400;
/** More than a rule may have in a day, so the step over midnight is among them. */
const CHECKED_RUNS = 300;

const invalid = (message: string) => new DshError('INVALID_ARGS', message);

function parsed<T>(wanted: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw invalid(`${wanted} (${messageOf(error)})`);
  }
}

function zoneOf(name?: string): string {
  const wanted = 'time_zone must be an IANA name, such as Europe/Paris.';
  return parsed(wanted, () => new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone);
}

function checkedSeconds(name: string, seconds: number, least: number): number {
  if (Number.isInteger(seconds) && seconds >= least && seconds <= MAX_SECONDS) return seconds;
  throw invalid(
    `${name} must be a whole number from ${least} to ${MAX_SECONDS} (ten years), not ${seconds}.`,
  );
}

function instantOf(at: NonNullable<Request['at']>, timeZone?: string): number {
  if (typeof at === 'string') {
    const wanted = 'at needs an offset, as in 2030-01-31T09:00:00+01:00, or else {date, time, time_zone}.';
    return parsed(wanted, () => Temporal.Instant.from(at).epochMilliseconds);
  }
  const zone = zoneOf(at.time_zone ?? timeZone);
  const local = parsed('at needs a date such as 2030-01-31, and a time such as 09:00.', () => {
    if (!/^[\d:.]+$/.test(at.time)) throw new Error('the time takes no offset');
    return Temporal.PlainDateTime.from(`${at.date}T${at.time}`);
  });
  const zoned = local.toZonedDateTime(zone, { disambiguation: 'earlier' });
  if (zoned.toPlainDateTime().equals(local)) return zoned.epochMilliseconds;
  throw invalid(
    `There is no ${at.time} on ${at.date} in ${zone}, since the clocks go forward. Pick another time.`,
  );
}

function checkedCron(text: string, now: number): string {
  const fields = text.trim().split(/\s+/);
  const cron = fields.join(' ');
  const wanted = 'cron needs five fields: minute, hour, day of the month, month and day of the week.';
  if (fields.length !== 5 || cron.includes(':')) throw invalid(wanted);
  const runs = parsed(wanted, () => cronOf(cron, { utcOffset: 0 }).nextRuns(CHECKED_RUNS, new Date(now)));
  if (runs.length === 0) throw invalid(`The cron rule "${cron}" never comes due.`);
  const gaps = runs.slice(1).map((run, index) => (Number(run) - Number(runs[index])) / 1000);
  const shortest = Math.min(...gaps);
  if (shortest >= MIN_GAP_SECONDS) return cron;
  throw invalid(
    `"${cron}" repeats after ${shortest} s, and repeats must be at least ${MIN_GAP_SECONDS} s apart.`,
  );
}

export function timingOf(request: Request, now: number): Timing {
  const { after_seconds: after, every_seconds: every, at, cron, time_zone: timeZone } = request;
  if ([after, every, at, cron].filter((given) => given !== undefined).length !== 1)
    throw invalid('Give exactly one of after_seconds, every_seconds, at and cron.');
  if (after !== undefined)
    return { kind: 'once', at: now + checkedSeconds('after_seconds', after, 1) * 1000 };
  if (every !== undefined)
    return { kind: 'every', seconds: checkedSeconds('every_seconds', every, MIN_GAP_SECONDS) };
  if (at === undefined)
    return { kind: 'cron', cron: checkedCron(cron ?? '', now), timeZone: zoneOf(timeZone) };
  const instant = instantOf(at, timeZone);
  if (instant > now && instant <= now + MAX_SECONDS * 1000) return { kind: 'once', at: instant };
  throw invalid(`at must be within the next ten years. It is now ${new Date(now).toISOString()}.`);
}

export function ruleFor(request: Request, { created, isReminderTurn }: ScheduleState): Rule {
  const [prompt, createdAt] = [request.prompt.trim(), Date.now()];
  if (!prompt || prompt.length > MAX_PROMPT)
    throw invalid(`A prompt needs 1 to ${MAX_PROMPT} characters, not ${prompt.length}.`);
  const timing = timingOf(request, createdAt);
  if (isReminderTurn && timing.kind === 'once' && timing.at < createdAt + MIN_GAP_SECONDS * 1000)
    throw new DshError(
      'TOO_SOON',
      `A reminder that follows another must be at least ${MIN_GAP_SECONDS} s away.`,
    );
  return { id: `schedule-${created + 1}`, prompt, createdAt, ...timing };
}
