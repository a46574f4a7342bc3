// GET over node:http, which can be held to addresses that were checked beforehand.
import type { LookupAddress } from 'node:dns';
import { get as getHttp, type IncomingMessage } from 'node:http';
import { get as getHttps, type RequestOptions } from 'node:https';
import type { LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { DshError } from '../../../util/errors.ts';
import { proxyAgent, proxyFor, type Environment, type Proxy } from '../../../util/proxy.ts';
import { readUrl } from './url.ts';

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface Route {
  signal: AbortSignal;
  userAgent: string;
  env: Environment;
  /** The user has allowed this host wherever it leads, so a proxy may look its name up. */
  mayBePrivate: boolean;
  /** Asked before every connection. */
  addressesOf(url: URL): Promise<LookupAddress[]>;
}

export interface Arrival {
  url: URL;
  response: IncomingMessage;
  /** The target of a redirect to another origin, which needs a consent of its own. */
  elsewhere?: string;
}

/** How to reach `url` without leaving the addresses that were checked. */
async function wayTo(url: URL, route: Route, proxy?: Proxy): Promise<RequestOptions> {
  const isSecure = url.protocol === 'https:';
  if (proxy && route.mayBePrivate) return { agent: await proxyAgent(proxy, { tunnel: isSecure }) };
  const addresses = await route.addressesOf(url);
  const [first] = addresses;
  if (!first) throw new Error('it has no address');
  // A second lookup, ours or a proxy's, could give another answer than the one that was checked.
  if (proxy) {
    const { address } = addresses.find(({ family }) => family === 4) ?? first;
    return { agent: await proxyAgent(proxy, { tunnel: true }), hostname: address };
  }
  const lookup: LookupFunction = (_, { all }, done) =>
    setImmediate(() => (all ? done(null, addresses) : done(null, first.address, first.family)));
  return { lookup, agent: false };
}

async function get(url: URL, route: Route): Promise<IncomingMessage> {
  const proxy = proxyFor(url, route.env);
  const way = await wayTo(url, route, proxy);
  const headers = {
    // Node checks the certificate against this name too.
    host: url.host,
    'user-agent': route.userAgent,
    accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
    'accept-encoding': 'gzip, br',
  };
  const send = url.protocol === 'https:' ? getHttps : getHttp;
  route.signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    // A request that waits for a tunnel does not notice the signal.
    route.signal.addEventListener('abort', () => reject(route.signal.reason as Error));
    send(url, { ...way, headers, signal: route.signal }, resolve)
      .on('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
        if (statusCode !== 200) reject(new Error(`the proxy ${proxy?.url.host} refused with ${statusCode}`));
      })
      .on('error', reject)
      .on('close', () => reject(new Error('the server did not answer with a page')));
  });
}

export async function followRedirects(start: URL, route: Route): Promise<Arrival> {
  for (let url = start, followed = 0; ; followed++) {
    const response = await get(url, route);
    const { location } = response.headers;
    if (location === undefined || !REDIRECTS.includes(response.statusCode ?? 0)) return { url, response };
    response.destroy();
    // Node reads a header as latin1, but servers write a location in UTF-8.
    const written = Buffer.from(location, 'latin1').toString();
    const next = URL.parse(written, url.href);
    if (next?.origin !== url.origin) return { url, response, elsewhere: next?.href ?? written };
    if (followed === MAX_REDIRECTS)
      throw new DshError(
        'WEB_TOO_MANY_REDIRECTS',
        `${start.href} redirects more than ${MAX_REDIRECTS} times.`,
      );
    url = readUrl(next.href);
  }
}

function decompressed(response: IncomingMessage): Readable {
  const coding = response.headers['content-encoding']?.toLowerCase() || 'identity';
  if (coding === 'identity') return response;
  if (!['gzip', 'x-gzip', 'deflate', 'br'].includes(coding))
    throw new Error(`it is compressed as "${coding}", which dsh cannot read`);
  // With these flushes an empty body is no error. A broken connection still is one.
  const decoder =
    coding === 'br'
      ? createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })
      : createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  return pipeline(response, decoder, () => undefined);
}

/** Stops reading at `limit` bytes, counted after decompression. */
export async function readBody(response: IncomingMessage, limit: number) {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of decompressed(response) as AsyncIterable<Buffer>) {
    pieces.push(piece);
    if ((size += piece.length) > limit) break;
  }
  return { bytes: Buffer.concat(pieces, Math.min(size, limit)), isCut: size > limit };
}
