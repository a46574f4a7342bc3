// GET over node:http, which can be held to addresses that were checked beforehand.
import type { LookupAddress } from 'node:dns';
import { get as getHttp, type IncomingMessage } from 'node:http';
import { get as getHttps } from 'node:https';
import type { LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { DshError } from '../../../util/errors.ts';
import { readUrl } from './url.ts';

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface Route {
  signal: AbortSignal;
  userAgent: string;
  /** Asked before every connection. */
  addressesOf(url: URL): Promise<LookupAddress[]>;
}

export interface Arrival {
  url: URL;
  response: IncomingMessage;
  /** The target of a redirect to another origin, which needs a consent of its own. */
  elsewhere?: string;
}

async function get(url: URL, route: Route): Promise<IncomingMessage> {
  const addresses = await route.addressesOf(url);
  const [first] = addresses;
  if (!first) throw new Error('it has no address');
  // A second lookup could give another answer than the one that was checked.
  const lookup: LookupFunction = (_, { all }, done) =>
    setImmediate(() => (all ? done(null, addresses) : done(null, first.address, first.family)));
  const headers = {
    'user-agent': route.userAgent,
    accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
    'accept-encoding': 'gzip, br',
  };
  const send = url.protocol === 'https:' ? getHttps : getHttp;
  route.signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    send(url, { headers, lookup, agent: false, signal: route.signal }, resolve)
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
export async function readBody(
  response: IncomingMessage,
  limit: number,
): Promise<{ bytes: Buffer; isCut: boolean }> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of decompressed(response) as AsyncIterable<Buffer>) {
    pieces.push(piece);
    if ((size += piece.length) > limit) break;
  }
  return { bytes: Buffer.concat(pieces, Math.min(size, limit)), isCut: size > limit };
}
