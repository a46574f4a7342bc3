// Rebuilds each model request from a log alone.
import { History } from '../contracts/history.ts';
import type { Llm, ModelRequest, RequestHeader } from '../contracts/llm.ts';
import { RequestHasher } from '../contracts/request-hash.ts';
import type { LogReader } from '../contracts/session-store.ts';
import type { RequestProof } from '../contracts/session.ts';

export interface RebuiltRequest {
  /** Counted from 1. */
  number: number;
  seq: number;
  adapter: string;
  /** Absent if that version of the adapter is not mounted. */
  body?: readonly Buffer[];
  mismatch?: 'request' | 'bytes';
}

function* requestsIn(
  log: LogReader,
): Generator<{ seq: number; proof: RequestProof; request?: ModelRequest }> {
  const history = new History(() => log.read());
  let header: RequestHeader | undefined;
  for (const event of log.read()) {
    const { type, seq, data } = event;
    history.apply(event);
    if (type === 'request/header') header = data.header;
    if (type === 'request/sent')
      yield { seq, proof: data, request: header && { header, messages: history.messages } };
    if (type !== 'request/aside') continue;
    const visible = new Map(history.nodes.map((node) => [node.seq, node.message]));
    const messages = data.messages.flatMap((entry) =>
      typeof entry === 'number' ? (visible.get(entry) ?? []) : entry,
    );
    yield { seq, proof: data, request: { header: data.header, messages } };
  }
}

export function* rebuildRequests(log: LogReader, llm: Llm): Generator<RebuiltRequest> {
  const hasher = new RequestHasher();
  let number = 0;
  for (const { seq, proof, request } of requestsIn(log)) {
    const { hash, adapter, bodyHash } = proof;
    const isSameRequest = request !== undefined && hasher.request(request) === hash;
    const body = isSameRequest ? llm.adapter(adapter)?.encode(request) : undefined;
    const mismatch = !isSameRequest
      ? 'request'
      : body && hasher.body(body) !== bodyHash
        ? 'bytes'
        : undefined;
    yield { number: ++number, seq, adapter, body, mismatch };
  }
}
