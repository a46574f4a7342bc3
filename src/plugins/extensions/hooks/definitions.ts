// Reads the `hooks` part of a settings file. One faulty entry costs only itself.
import * as v from 'valibot';
import { orNothing } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { isRecord } from '../../../util/json.ts';

export type Dialect = 'dsh' | 'claude' | 'codex';

const POINTS = [
  'SessionStart',
  'SubagentStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'Notification',
  'Stop',
  'SubagentStop',
  'PreCompact',
  'SessionEnd',
] as const;
export type Point = (typeof POINTS)[number];

/** Their hooks can stop something from happening. One that has not answered has not agreed to it. */
export const GUARDED: readonly Point[] = ['PreToolUse', 'UserPromptSubmit'];

/** Nothing is there to try a matcher on, so other agents pass over whatever it holds. */
const UNMATCHED: readonly Point[] = ['UserPromptSubmit', 'Stop', 'SessionEnd'];

export interface HookFile {
  name: string;
  dialect: Dialect;
  events: unknown;
  /** Only the user's own has one. */
  path?: string;
  /** Where its hooks run. */
  folder: string;
  /** What it holds, if that could not be parsed. */
  damagedText?: string;
}

export interface Hook {
  id: string;
  point: Point;
  file: HookFile;
  command: string;
  timeoutMs: number;
  /** The user's word on where it runs. */
  sandbox?: boolean;
  matches: (subject: string) => boolean;
  /** It stands for a guard that could not be read, and always fails for this reason. */
  flaw?: string;
}

/** At the session's end, someone is waiting to leave. */
const SECONDS = { usual: 600, atEnd: 5, most: 86_400 };
const Group = v.object({ matcher: v.nullish(v.string(), ''), hooks: v.optional(v.array(v.unknown())) });
const Entry = v.object({
  type: v.optional(v.literal('command')),
  command: v.pipe(v.string(), v.nonEmpty()),
  timeout: v.nullish(v.pipe(v.union([v.number(), v.string()]), v.toNumber(), v.gtValue(0))),
  sandbox: v.optional(v.boolean()),
});

function matcherOf(pattern: string, dialect: Dialect): Hook['matches'] | undefined {
  if (pattern === '' || pattern === '*') return () => true;
  if (dialect !== 'codex' && /^[\w|, -]+$/.test(pattern))
    return (subject) =>
      pattern
        .toLowerCase()
        .split(/\s*[|,]\s*/)
        .includes(subject.toLowerCase());
  // Codex's expressions are Rust's, which carry their flags in front.
  const [prefix = '', flags] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const expression = orNothing(() => new RegExp(pattern.slice(prefix.length), flags));
  return expression && ((subject) => expression.test(subject));
}

const namesHooksFor = (point: Point, text: string): boolean =>
  new RegExp(String.raw`${point}(?!"\s*:\s*(?:\[\s*\]|null))`, 'i').test(text);

export function hooksIn(file: HookFile, warn: (text: string, isForOthers: boolean) => void): Hook[] {
  const skip = (what: string, isUnsupported = false): never[] => {
    warn(`${file.name}: skipped ${what}.`, isUnsupported && file.dialect !== 'dsh');
    return [];
  };

  function standIn(point: Point, matches: Hook['matches'] = () => true): Hook[] {
    const flaw = `A ${point} hook in ${file.name} cannot be read, and so has not agreed. Mend that file.`;
    const id = sha256(flaw).slice(0, 12);
    return GUARDED.includes(point) ? [{ id, point, file, command: '', timeoutMs: 0, matches, flaw }] : [];
  }

  function faulty(point: Point, what: string, matches?: Hook['matches']): Hook[] {
    return [...skip(what), ...standIn(point, matches)];
  }

  function hooksOfGroup(point: Point, group: unknown): Hook[] {
    if (!v.is(Group, group))
      return faulty(point, `an entry of ${point}, which needs the form { "hooks": [ … ] }`);
    // Without a list, the group is itself the one hook.
    const isEmpty = Object.keys(group).every((key) => key === 'matcher');
    const { matcher, hooks = isEmpty ? [] : [group] } = v.parse(Group, group);
    const matches = matcherOf(UNMATCHED.includes(point) ? '' : matcher.trim(), file.dialect);
    return hooks.flatMap((entry) => {
      const parsed = v.safeParse(Entry, entry);
      if (!parsed.success) {
        const what = `a ${point} hook. dsh runs { "type": "command", "command": "…", "timeout": SECONDS }`;
        const isOtherType = isRecord(entry) && !entry.command && (entry.type ?? 'command') !== 'command';
        return isOtherType ? skip(what, true) : faulty(point, what, matches);
      }
      if (!matches)
        return faulty(point, `the ${point} hooks for "${matcher}", which is not a regular expression`);
      const { command, timeout, sandbox } = parsed.output;
      const seconds = timeout ?? (point === 'SessionEnd' ? SECONDS.atEnd : SECONDS.usual);
      const timeoutMs = Math.ceil(1000 * Math.min(seconds, SECONDS.most));
      return { id: sha256(point + command).slice(0, 12), point, file, command, timeoutMs, sandbox, matches };
    });
  }

  const standInsFor = (text: string) =>
    GUARDED.flatMap((point) => (namesHooksFor(point, text) ? standIn(point) : []));

  if (file.damagedText) return standInsFor(file.damagedText);
  if (!isRecord(file.events))
    return [...skip('"hooks", which must map events to lists'), ...standInsFor(JSON.stringify(file.events))];
  return Object.entries(file.events).flatMap(([name, groups]) => {
    const point = POINTS.find((each) => each.toLowerCase() === name.toLowerCase());
    if (!point) return skip(`the hooks for ${name}, an event that dsh does not have`, true);
    return [groups ?? []].flat().flatMap((group) => hooksOfGroup(point, group));
  });
}
