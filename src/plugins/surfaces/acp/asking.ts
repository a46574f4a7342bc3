// Approvals and questions, in the two forms that the protocol has: a permission request, and a form.
import type {
  AgentContext,
  ClientCapabilities,
  ElicitationSchema,
  PermissionOptionKind,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { Answer, Question } from '../../../contracts/interact.ts';
import { randomId } from '../../../util/ids.ts';
import { isRecord } from '../../../util/json.ts';
import { joinSections } from '../../../util/text.ts';
import { dotted } from '../../../view/figures.ts';
import { escapeInvisible, oneLine } from '../../../view/inert.ts';
import { contentOf, markdownOf, prose } from './cards.ts';

export interface Editor {
  client: AgentContext;
  capabilities: ClientCapabilities;
}

interface Asking extends Editor {
  sessionId: string;
  workspace: string;
  signal: AbortSignal;
}

const factsOf = ({ facts = [] }: Question) =>
  facts.map(({ label, text }) => `${label}: ${escapeInvisible(text)}`);

const kindOf = (id: string): PermissionOptionKind =>
  id === 'always' ? 'allow_always' : ['deny', 'no', 'skip'].includes(id) ? 'reject_once' : 'allow_once';

/** Gives the id of the choice. One that needs typing cannot be offered. */
export async function askPermission(
  { client, sessionId, workspace, signal }: Asking,
  question: Question,
  call: ToolCallUpdate,
): Promise<string | undefined> {
  const options = question.choices
    .filter(({ input }) => input === undefined)
    .map(({ id, label, detail }) => ({
      optionId: id,
      name: oneLine(dotted(label, detail)),
      kind: kindOf(id),
    }));
  if (options.length === 0) return undefined;
  const content = [
    prose(joinSections(escapeInvisible(question.title), ...factsOf(question))),
    ...contentOf(question.body, workspace),
  ];
  const params: RequestPermissionRequest = { sessionId, toolCall: { ...call, content }, options };
  const { outcome } = await client.request('session/request_permission', params, {
    cancellationSignal: signal,
    stopWaitingOnCancel: true,
  });
  return outcome.outcome === 'selected' ? outcome.optionId : undefined;
}

/** A permission request must be about a call, so the question poses as one. */
async function askAsCall(asking: Asking, question: Question): Promise<Answer | undefined> {
  const { client, sessionId } = asking;
  const call = { toolCallId: randomId(), title: oneLine(question.title), kind: 'other' } as const;
  const send = (update: SessionUpdate) => client.notify('session/update', { sessionId, update });
  await send({ sessionUpdate: 'tool_call', ...call });
  let id: string | undefined;
  try {
    id = await askPermission(asking, question, call);
    return id === undefined ? undefined : { id };
  } finally {
    await send({ sessionUpdate: 'tool_call_update', ...call, status: id ? 'completed' : 'failed' });
  }
}

async function askWithForm(
  { client, sessionId, signal }: Asking,
  question: Question,
): Promise<Answer | undefined> {
  const { title, tag = 'Choice', body, choices } = question;
  const typed = choices.findLast(({ input }) => input !== undefined);
  const canTick = choices.some((choice) => choice.canTick);
  const options = choices
    .filter((choice) => (canTick ? choice.canTick : choice.input === undefined))
    .map(({ id, label, detail }) => ({ const: id, title: label, description: detail }));
  const properties: ElicitationSchema['properties'] = {};
  if (canTick) properties.choice = { type: 'array', title: tag, items: { anyOf: options } };
  else if (options.length > 0) properties.choice = { type: 'string', title: tag, oneOf: options };
  if (typed) properties.text = { type: 'string', title: typed.label, default: typed.initial };
  const message = joinSections(title, body && markdownOf(body), ...factsOf(question));
  const response = await client.request(
    'elicitation/create',
    { sessionId, mode: 'form', message, requestedSchema: { type: 'object', properties } },
    { cancellationSignal: signal, stopWaitingOnCancel: true },
  );
  if (response.action !== 'accept' || !isRecord(response.content)) return undefined;
  const { choice = [], text } = response.content;
  const picked = [choice].flat().map(String);
  const ticked = canTick ? { ticked: picked } : {};
  // Text that was there from the start is no answer against a choice that was made.
  const hasTyped = typeof text === 'string' && text.trim() && !(text === typed?.initial && picked.length > 0);
  if (typed && hasTyped) return { id: typed.id, text, ...ticked };
  return picked[0] === undefined ? undefined : { id: picked[0], ...ticked };
}

export const askQuestion = (asking: Asking, question: Question): Promise<Answer | undefined> =>
  (asking.capabilities.elicitation?.form ? askWithForm : askAsCall)(asking, question);
