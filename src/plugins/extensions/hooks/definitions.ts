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

export interface HookFile {
  name: string;
  dialect: Dialect;
  events: unknown;
  /** Only the user's own has one. */
  path?: string;
  /** Where its hooks run. */
  folder: string;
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
  const expression = orNothing(() => new RegExp(pattern));
  return expression && ((subject) => expression.test(subject));
}

export function hooksIn(file: HookFile, warn: (text: string, isForOthers: boolean) => void): Hook[] {
  const skip = (what: string, isUnsupported = false): never[] => {
    warn(`${file.name}: skipped ${what}.`, isUnsupported && file.dialect !== 'dsh');
    return [];
  };

  function hooksOfGroup(point: Point, group: unknown): Hook[] {
    if (!v.is(Group, group)) return skip(`an entry of ${point}, which needs the form { "hooks": [ … ] }`);
    // Without a list, the group is itself the one hook.
    const { matcher, hooks = [group] } = v.parse(Group, group);
    const matches = matcherOf(matcher.trim(), file.dialect);
    if (!matches) return skip(`the ${point} hooks for "${matcher}", which is not a regular expression`);
    return hooks.flatMap((entry) => {
      const parsed = v.safeParse(Entry, entry);
      if (!parsed.success)
        return skip(
          `a ${point} hook. dsh runs { "type": "command", "command": "…", "timeout": SECONDS }`,
          isRecord(entry) && (entry.type ?? 'command') !== 'command',
        );
      const { command, timeout, sandbox } = parsed.output;
      const seconds = timeout ?? (point === 'SessionEnd' ? SECONDS.atEnd : SECONDS.usual);
      const timeoutMs = Math.ceil(1000 * Math.min(seconds, SECONDS.most));
      return { id: sha256(point + command).slice(0, 12), point, file, command, timeoutMs, sandbox, matches };
    });
  }

  if (!isRecord(file.events)) return skip('"hooks", which must map events to lists');
  return Object.entries(file.events).flatMap(([name, groups]) => {
    const point = POINTS.find((each) => each.toLowerCase() === name.toLowerCase());
    if (!point) return skip(`the hooks for ${name}, an event that dsh does not have`, true);
    return [groups].flat().flatMap((group) => hooksOfGroup(point, group));
  });
}
