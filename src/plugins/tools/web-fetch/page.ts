// From a URL to the text that the model reads.
import { lookup } from 'node:dns/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import sniffEncoding from 'html-encoding-sniffer';
import { codeOf, DshError, messageOf } from '../../../util/errors.ts';
import { hostOf } from '../../../util/hosts.ts';
import { proxyFor } from '../../../util/proxy.ts';
import { joinSections } from '../../../util/text.ts';
import { checkedAddresses, type Resolver } from './guard.ts';
import { toMarkdown } from './markdown.ts';
import { type Arrival, followRedirects, readBody, type Route } from './request.ts';

const MAX_MEGABYTES = 5;
const MAX_CHARACTERS = 100_000;
const CONVERSION_MS = 5000;

const HTML_TYPES = ['text/html', 'application/xhtml+xml'];
const TEXT_TYPE = /^text\/|[/+-](?:json[l5]?|ndjson|xml|yaml|toml|javascript|ecmascript|typescript|sh|sql)$/;
/** What servers say, or leave unsaid, about a file that they do not know. */
const UNKNOWN_TYPES = ['', 'application/octet-stream'];

const systemResolver: Resolver = (hostname) => lookup(hostname, { all: true });

const notText = (type: string) => `[The content is ${type || 'binary data'}, not text, so it is not shown.]`;

async function textOf({ url, response, elsewhere }: Arrival, signal: AbortSignal): Promise<string> {
  if (elsewhere !== undefined)
    return `It redirects to another origin, and was not followed. To go on, fetch: ${elsewhere}`;
  const contentType = response.headers['content-type']?.toLowerCase() ?? '';
  const type = contentType.replace(/[;,].*/, '').trim();
  const isUnknown = UNKNOWN_TYPES.includes(type);
  if (!isUnknown && !TEXT_TYPE.test(type)) return notText(type);

  const { bytes, isCut } = await readBody(response, MAX_MEGABYTES * 1_000_000);
  if (isUnknown && bytes.includes(0)) return notText(type);
  const isHtml = HTML_TYPES.includes(type);
  const declared = /charset="?([\w:.-]+)/.exec(contentType)?.[1];
  // `xml` turns off the search for <meta charset>, which plain text may merely quote.
  const hints = { transportLayerEncodingLabel: declared, defaultEncoding: 'UTF-8', xml: !isHtml };
  const source = legacyHookDecode(bytes, sniffEncoding(bytes, hints));
  const { text, isLate } = isHtml
    ? await toMarkdown(source, url, { length: MAX_CHARACTERS, ms: CONVERSION_MS, signal })
    : { text: source, isLate: false };

  if (text.length > MAX_CHARACTERS)
    return joinSections(
      text.slice(0, MAX_CHARACTERS).toWellFormed(),
      `[Cut after ${MAX_CHARACTERS} characters.]`,
    );
  return joinSections(
    text || '(no content)',
    isLate && '[Cut here: the rest took too long to convert.]',
    isCut && `[Cut: only the first ${MAX_MEGABYTES} MB were read.]`,
  );
}

/** Its `url` is where the redirects ended. */
export async function fetchPage(start: URL, route: Omit<Route, 'addressesOf'>, resolve = systemResolver) {
  const { signal, env, mayBePrivate } = route;
  const addressesOf = (url: URL) => checkedAddresses(url, resolve, mayBePrivate);
  let arrival: Arrival | undefined;
  try {
    arrival = await followRedirects(start, { ...route, addressesOf });
    const text = await textOf(arrival, signal);
    return { url: arrival.url.href, status: arrival.response.statusCode ?? 0, text };
  } catch (error) {
    if (error instanceof DshError || signal.aborted) throw error;
    // When several addresses all fail, the error has a code but no message.
    const cause = messageOf(error).trim() || codeOf(error);
    const remedy =
      !arrival && !mayBePrivate && proxyFor(start, env)
        ? ` A proxy is given only addresses that dsh has checked. The user can let it look the name up, with --allow 'web_fetch(${hostOf(start)})'.`
        : '';
    const message = `${start.href} could not be fetched (${cause ?? ''}).${remedy}`;
    throw new DshError('WEB_FETCH_FAILED', message, { cause: error });
  } finally {
    arrival?.response.destroy();
  }
}
