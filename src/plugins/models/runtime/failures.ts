// Sorts what a provider or the network did into the error classes, and words it with the next step.
import type { IncomingHttpHeaders } from 'node:http';
import { ModelError, type ModelErrorCode, type RetryAdvice } from '../../../contracts/llm.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import type { Server } from './server.ts';

const DETAIL_LENGTH = 400;
const OVERFLOW =
  /maximum context length|exceeds the (?:context window|available context size)|context_length_exceeded|prompt is too long|exceed context limit|input token count.*exceeds the maximum|(?:greater|longer) than the context length/i;
const WRONG_KEY = /(?:invalid|incorrect|pass a valid) api[ -]key|api key not valid/i;
const NO_BALANCE = /insufficient_quota|billing_error|credit balance is too low/i;
const UNKNOWN_MODEL =
  /model_not_found|\bmodel\b.{0,120}\bnot (?:exist|found)|(?:invalid|unknown|valid) model|supported API model names|^model: /i;
/** An error inside a stream has no status, so its type or code has to say that waiting will not help. */
const FINAL_IN_STREAM = /invalid_|_policy|image|not_found|data_residency/;
const UNREACHABLE = [
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EPROTO',
  'ENETUNREACH',
  'EHOSTUNREACH',
  'NO_CONNECTION',
];
const WEB_PAGE = /^\s*<(?:!doctype|html|head|body|title|h1)/i;

function readError(payload: unknown): { detail: string; tags: string; status?: number } {
  const body: unknown = Array.isArray(payload) ? payload[0] : payload;
  const error = isRecord(body) ? (body.error ?? body) : body;
  if (!isRecord(error)) {
    const text = typeof error === 'string' ? error : '';
    return { detail: /<title>([^<]*)/i.exec(text)?.[1] ?? text.replace(/<[^>]*>/g, ' '), tags: '' };
  }
  const own = typeof error.message === 'string' ? error.message : JSON.stringify(error);
  // OpenRouter says only "Provider returned error", and keeps that provider's own answer here.
  const raw = isRecord(error.metadata) ? error.metadata.raw : undefined;
  const detail = typeof raw === 'string' ? `${own}: ${readError(tryParseJson(raw) ?? raw).detail}` : own;
  const status = Number(error.code);
  return {
    detail,
    tags: JSON.stringify([error.type, error.code]),
    status: status >= 400 && status < 600 ? status : undefined,
  };
}

function classify(status: number | undefined, detail: string, tags: string): ModelErrorCode {
  if (OVERFLOW.test(detail + tags)) return 'CONTEXT_WINDOW_EXCEEDED';
  if (status === 402 || NO_BALANCE.test(detail + tags)) return 'QUOTA';
  if (status === 401 || status === 403 || /(?:authentication|permission)_error/.test(tags)) return 'AUTH';
  if (status === 400 && WRONG_KEY.test(detail)) return 'AUTH';
  if (status === 429 || tags.includes('rate_limit')) return 'RATE_LIMIT';
  if (status === 408) return 'TIMEOUT';
  if (status === undefined) return FINAL_IN_STREAM.test(tags) ? 'INVALID_REQUEST' : 'SERVER';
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

type Wording = [what: string, next?: string];

const WORDINGS: Partial<Record<ModelErrorCode, Wording>> = {
  QUOTA: ['says that the account has no balance left', 'Top it up, then continue the session.'],
  RATE_LIMIT: ['is limiting requests'],
  CONTEXT_WINDOW_EXCEEDED: [
    "says that the conversation is longer than the model's context",
    'Use a model with a larger context, or start a new session.',
  ],
};

function wording(code: ModelErrorCode, status: number | undefined, said: string, server: Server): Wording {
  const { key, keyAdvice, provider, baseUrlSource } = server;
  if (code === 'AUTH')
    return [
      key ? `rejected the key${key.source ? ` from ${key.source}` : ''}` : 'wants a key',
      `${keyAdvice}.`,
    ];
  if (code !== 'INVALID_REQUEST')
    return WORDINGS[code] ?? [status === 503 || status === 529 ? 'is overloaded' : 'had a fault'];
  if (UNKNOWN_MODEL.test(said))
    return ['does not have this model', `Pick one that "dsh models ${provider.name}" lists.`];
  if (status === 413)
    return ['says that the request is too large', 'Shorten it with /compact, or start a new session.'];
  if (status === 400 || status === 422) return ['refused the request'];
  return ['refused the request', `Check the model's name and ${baseUrlSource}.`];
}

/** What the user can do about whatever stands between dsh and the provider. */
const checkRoute = ({ proxy, baseUrlSource }: Server) =>
  proxy
    ? `Check ${proxy.variable}, NO_PROXY and ${baseUrlSource}.`
    : `Check ${baseUrlSource}, and whether your network needs a sign-in or HTTPS_PROXY.`;

/** The proxy itself has refused, so the status says nothing of the key. */
export function proxyFailure(server: Server, status: number): ModelError {
  const { proxy, baseUrl } = server;
  const name = proxy ? `The proxy ${proxy.url.host}` : 'A proxy';
  const message =
    status === 407
      ? `${name} wants a valid user name and password (407). Give them in ${proxy?.variable ?? 'HTTPS_PROXY'}, as http://USER:PASSWORD@HOST:PORT.`
      : `${name} did not connect to ${baseUrl.host} (${status}). ${checkRoute(server)}`;
  return new ModelError(status >= 500 ? 'SERVER' : 'INVALID_REQUEST', message);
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
  if (typeof payload === 'string' && WEB_PAGE.test(payload) && status !== 401 && status !== 413) {
    const what = `A web page came from ${server.baseUrl.host} or a proxy before it, instead of a model's answer`;
    const kind = code === 'AUTH' ? 'INVALID_REQUEST' : code;
    return new ModelError(kind, `${what} (${evidence}). ${checkRoute(server)}`, adviceIn(headers));
  }
  const [what, next] = wording(code, status, said + tags, server);
  const message = `${server.label} ${what} (${evidence}).${next ? ` ${next}` : ''}`;
  return new ModelError(code, message, adviceIn(headers));
}

/** A server that has never answered is more likely a wrong address than a passing fault, so that fails at once. */
export function networkFailure(server: Server, error: unknown, hasAnswered: boolean): ModelError {
  const { label, baseUrl, baseUrlSource, proxy, provider } = server;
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
  if (UNREACHABLE.includes(code)) {
    const route = proxy ? `through the proxy ${proxy.url.host}` : `at ${baseUrl.origin}`;
    const check =
      provider.local && provider.local !== 'detect' ? 'Start it, or check' : 'Check the connection and';
    const message = `${label} cannot be reached ${route} (${cause}). ${check} ${proxy?.variable ?? baseUrlSource}.`;
    return new ModelError('TRANSPORT', message, { retryable: hasAnswered });
  }
  return new ModelError('TRANSPORT', `The connection to ${baseUrl.host} broke (${cause}).`);
}
