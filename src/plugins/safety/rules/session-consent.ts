// A yes to a tool's target, such as a host, lasts for the session. It is in the log, and so survives a resume.
import type { Rule } from '../../../contracts/rules.ts';
import type { Fold } from '../../../contracts/session.ts';

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    'approval/target': { toolName: string; target: string };
  }
}

export const approvedTargets: Fold<Rule[]> = {
  init: () => [],
  apply(rules, { type, data }) {
    if (type === 'approval/target') rules.push({ kind: 'tool', name: data.toolName, pattern: data.target });
    return rules;
  },
};
