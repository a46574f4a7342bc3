// The words of an approval question. Everything that one call needs is asked at once.
import type { ApprovalQuestion } from '../../../contracts/approval.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import { displayPath } from '../../../util/paths.ts';
import type { Need } from './needs.ts';

/** `Intl.ListFormat` takes many milliseconds to load. */
const listed = (items: readonly string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1) ?? ''}` : items.join('');

function actionOf(need: Need, { escalation }: ValidToolCall, workspace: string): string {
  switch (need.kind) {
    case 'network':
      return 'use the network';
    case 'unsandboxed':
      return 'run outside the sandbox';
    case 'port':
      return `connect to this machine's port ${need.port}`;
    case 'socket':
      return `connect to ${displayPath(need.path)}`;
    case 'tool':
      return escalation?.target === undefined
        ? 'run'
        : `${escalation.url ? 'reach' : 'use'} ${escalation.target}`;
    default: {
      const path = need.path === workspace ? 'the workspace' : displayPath(need.path, workspace);
      return `${need.kind === 'read' ? 'read' : 'write to'} ${path}`;
    }
  }
}

const ABILITIES = { read: 'read', write: 'change', socket: 'use the program behind' };

/** Tells of all the call's grants, including those that a rule has already given. */
function effectOf({ escalation }: ValidToolCall): string | undefined {
  const { grants = [], command } = escalation ?? {};
  if (grants.some(({ kind }) => kind === 'unsandboxed'))
    return 'it can do all that you can: change any file, read your secrets and reach any host';
  if (grants.length === 0 || command === undefined) return undefined;
  const hasNetwork = grants.some(({ kind }) => kind === 'network');
  const paths = grants.flatMap((grant) => {
    if (grant.kind === 'port') return `use the server on port ${grant.port}`;
    return 'path' in grant ? `${ABILITIES[grant.kind]} ${displayPath(grant.path)}` : [];
  });
  if (paths.length === 0) return 'it can reach any host; files stay confined and secrets hidden';
  const abilities = listed(hasNetwork ? ['reach any host', ...paths] : paths);
  return `it can ${abilities}; the rest of the sandbox stays on`;
}

export function wordQuestion(
  call: ValidToolCall,
  needs: readonly Need[],
  workspace: string,
): ApprovalQuestion {
  const { command, cwd = workspace, justification, actor, preview } = call.escalation ?? {};
  const actions = listed(needs.map((need) => actionOf(need, call, workspace)));
  const facts = Object.entries({
    Where: command === undefined ? undefined : displayPath(cwd),
    Reason: justification?.trim() ? `"${justification.trim()}" (the model)` : undefined,
    Effect: effectOf(call),
  });
  return {
    title: `Let ${actor ?? (command === undefined ? `the ${call.name} tool` : 'this command')} ${actions}?`,
    body: preview ?? { kind: 'code', text: command ?? JSON.stringify(call.args, null, 2) },
    facts: facts.flatMap(([label, text]) => (text === undefined ? [] : [{ label, text }])),
  };
}
