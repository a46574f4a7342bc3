// What a request says of the grouped tools. Every step asks, and the answers seldom change.
import memoizeOne from 'memoize-one';
import type { ToolSpec } from '../../../contracts/llm.ts';
import type { ToolGroup } from '../../../contracts/tools.ts';
import { canonicalJson } from '../../../util/json.ts';
import { memoized } from '../../../util/memo.ts';
import { firstLine } from '../../../util/text.ts';
import { guidanceOf } from './find.ts';

export const FIND = 'find_tools';
export const CALL = 'call_tool';
const SUMMARY_LENGTH = 100;

type Grouped = readonly { group: ToolGroup; spec: ToolSpec }[];
export interface Listed {
  group: string;
  spec: ToolSpec;
}

export const isOwn = ({ name }: { name: string }): boolean => name === FIND || name === CALL;

export const groupNames = memoized((grouped: Grouped) => new Set(grouped.map(({ group }) => group.name)));

/** `before` is what the last request offered, and `groups` are those that are there or expected. */
export const offer = memoizeOne(
  (
    specs: readonly ToolSpec[],
    grouped: Grouped,
    listed: readonly Listed[],
    before?: readonly ToolSpec[],
    ...groups: string[]
  ) => {
    const offersOwn = groups.length > 0 || before?.some(isOwn);
    const hidden = new Set(grouped.map(({ spec }) => spec));
    return Object.freeze([
      ...specs.filter((spec) => (isOwn(spec) ? offersOwn : !hidden.has(spec))),
      ...listed.flatMap(({ group, spec }) => (groups.includes(group) ? spec : [])),
    ]);
  },
);

export const unlistedGroups = memoizeOne((grouped: Grouped, listed: readonly Listed[]) => {
  const told = new Map(listed.map(({ spec }) => [spec.name, canonicalJson(spec)]));
  const groups = new Map<string, ToolGroup>();
  for (const { group, spec } of grouped)
    if (!told.has(spec.name) || told.get(spec.name) !== canonicalJson(spec)) groups.set(group.name, group);
  const lines = [...groups.values()].map(
    ({ name, summary }) => `- ${name}: ${firstLine(summary, SUMMARY_LENGTH)}`,
  );
  return lines.length > 0 ? `More tools, through ${FIND}:\n${lines.join('\n')}` : undefined;
});

export const listedGuidance = memoizeOne((grouped: Grouped, listed: readonly Listed[]) => {
  const names = new Set(listed.map(({ group }) => group));
  return guidanceOf(grouped.map(({ group }) => group).filter(({ name }) => names.has(name))).join('\n');
});
