// Sorts what a provider or the network did into the error classes, and words it with the next step.
import type { IncomingHttpHeaders } from 'node:http';
import { ModelError, type ModelErrorCode, type RetryAdvice } from '../../../contracts/llm.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { isRecord } from '../../../util/json.ts';

export interface Server {
  label: string;
  baseUrl: URL;
  /** How the user changes the base URL. */
  baseUrlSource: string;
  key?: { value: string; source: string };
  /** How the user gives a key, or replaces it. */
  keyAdvice: string;
}

const DETAIL_LENGTH = 400;
const OVERFLOW =
  /maximum context length|exceeds the (?:context window|available context size)|context_length_exceeded|prompt is too long|input token count.*exceeds the maximum|(?:greater|longer) than the context length/i;

function readError(payload: unknown): { detail: string; tags: string; status?: number } {
  const body: unknown = Array.isArray(payload) ? payload[0] : payload;
  const error = isRecord(body) ? (body.error ?? body) : body;
  if (!isRecord(error)) {
    const text = typeof error === 'string' ? error : '';
    return { detail: /<title>([^<]*)/i.exec(text)?.[1] ?? text.replace(/<[^>]*>/g, ' '), tags: '' };
  }
  const detail = typeof error.message === 'string' ? error.message : JSON.stringify(error);
  const status = Number(error.code);
  return {
    detail,
    tags: JSON.stringify([error.type, error.code]),
    status: status >= 400 && status < 600 ? status : undefined,
  };
}

function classify(status: number | undefined, detail: string, tags: string): ModelErrorCode {
  if (OVERFLOW.test(detail + tags)) return 'CONTEXT_WINDOW_EXCEEDED';
  if (status === 402 || tags.includes('insufficient_quota')) return 'QUOTA';
  if (status === 401 || status === 403 || tags.includes('authentication_error')) return 'AUTH';
  if (status === 429 || tags.includes('rate_limit')) return 'RATE_LIMIT';
  if (status === 408) return 'TIMEOUT';
  if (status === undefined) return tags.includes('invalid_request') ? 'INVALID_REQUEST' : 'SERVER';
  return status === 409 || status >= 500 ? 'SERVER' : 'INVALID_REQUEST';
}

function adviceIn(headers: IncomingHttpHeaders): RetryAdvice {
  const after = headers['retry-after'] ?? '';
  const delays = [
    Number(headers['retry-after-ms']),
    after ? Number(after) * 1000 : NaN,
    Date.parse(after) - Date.now(),
  ];
  const shouldRetry = headers['x-should-retry'];
  return {
    retryAfterMs: delays.find((ms) => ms >= 0),
    retryable: shouldRetry ? shouldRetry === 'true' : undefined,
  };
}

function wording(
  code: ModelErrorCode,
  status: number | undefined,
  server: Server,
): [what: string, next?: string] {
  switch (code) {
    case 'AUTH':
      return [
        server.key ? `rejected the key from ${server.key.source}` : 'wants a key',
        `${server.keyAdvice}.`,
      ];
    case 'QUOTA':
      return ['says that the account has no balance left', 'Top it up, then continue the session.'];
    case 'RATE_LIMIT':
      return ['is limiting requests'];
    case 'CONTEXT_WINDOW_EXCEEDED':
      return [
        "says that the conversation is longer than the model's context",
        'Use a model with a larger context, or start a new session.',
      ];
    case 'INVALID_REQUEST':
      return [
        'refused the request',
        status === 400 || status === 422 ? undefined : `Check the model's name and ${server.baseUrlSource}.`,
      ];
    default:
      return [status === 503 || status === 529 ? 'is overloaded' : 'had a fault'];
  }
}

/** An error response, or with no status, an error inside a stream. */
export function providerFailure(
  server: Server,
  payload: unknown,
  httpStatus?: number,
  headers: IncomingHttpHeaders = {},
): ModelError {
  const { detail, tags, status: innerStatus } = readError(payload);
  const status = httpStatus ?? innerStatus;
  const code = classify(status, detail, tags);
  // Some providers quote the key that they reject.
  const key = server.key?.value ?? '';
  const safe = key.length > 7 ? detail.replaceAll(key, '[key]') : detail;
  const said = safe.replace(/\s+/g, ' ').trim().slice(0, DETAIL_LENGTH);
  const evidence = [status, said && `"${said}"`].filter(Boolean).join(': ');
  const [what, next] = wording(code, status, server);
  return new ModelError(
    code,
    `${server.label} ${what} (${evidence}).${next ? ` ${next}` : ''}`,
    adviceIn(headers),
  );
}

/** A server that has never answered is more likely a wrong address than a passing fault, so that fails at once. */
export function networkFailure(
  { label, baseUrl, baseUrlSource }: Server,
  error: unknown,
  hasAnswered: boolean,
): ModelError {
  const code = codeOf(error) ?? '';
  const cause = messageOf(error).trim() || code;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const next = 'If your network has its own certificate authority, point NODE_EXTRA_CA_CERTS at its file.';
    return new ModelError(
      'TRANSPORT',
      `The certificate of ${baseUrl.host} is not trusted (${cause}). ${next}`,
      { retryable: false },
    );
  }
  if (['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EPROTO'].includes(code)) {
    const message = `${label} cannot be reached at ${baseUrl.origin} (${cause}). Check the connection and ${baseUrlSource}.`;
    return new ModelError('TRANSPORT', message, { retryable: hasAnswered });
  }
  return new ModelError('TRANSPORT', `The connection to ${baseUrl.host} broke (${cause}).`);
}
