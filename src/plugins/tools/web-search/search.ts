// Asks the engines, and merges what several queries found into one short list.
import * as v from 'valibot';
import type { Host } from '../../../contracts/host.ts';
import type { Llm } from '../../../contracts/llm.ts';
import type { ToolRun } from '../../../contracts/tools.ts';
import type { SearchEngine, SearchHit } from '../../../contracts/web-search.ts';
import { codeOf, DshError, messageOf } from '../../../util/errors.ts';
import { proxiedFetch } from '../../../util/fetch.ts';
import { oneLine } from '../../../view/inert.ts';

const MAX_SOURCES = 8;
const LENGTHS = { title: 200, snippet: 600, date: 30, url: 2000 };

const Text = v.fallback(v.optional(v.string()), undefined);
const Hit = v.object(
  v.entriesFromList(['url', 'title', 'snippet', 'summary', 'content', 'date', 'publishedDate'], Text),
);
const Reply = v.object({
  results: v.nullable(v.array(Hit), []),
  unresponsive_engines: v.fallback(v.array(v.array(v.string())), []),
});

const failure = (message: string) => new DshError('SEARCH_FAILED', message);

/** Both engines answer in nearly the same form. */
function hitsIn(reply: unknown, engine: string): SearchHit[] {
  const { success, output } = v.safeParse(Reply, reply);
  if (!success) throw failure(`${engine} did not answer with search results. Check its address.`);
  const silent = output.unresponsive_engines.map((pair) => pair.join(': ')).join(', ');
  if (output.results.length === 0 && silent)
    throw failure(`${engine} found nothing, and some of its engines failed (${silent}).`);
  return output.results.map(({ url = '', title, snippet, summary, content, date, publishedDate }) => ({
    url,
    title,
    snippet: snippet || summary || content,
    date: date ?? publishedDate,
  }));
}

export async function askDeepSeek(llm: Llm, query: string, count: number, signal: AbortSignal) {
  const asked = { query, count, need_content: false };
  return hitsIn(await llm.post('deepseek', '/v1/tools/search', asked, signal), 'DeepSeek');
}

export async function askSearxng(host: Host, address: string, query: string, _: number, signal: AbortSignal) {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol))
    throw failure(
      'The setting "searxng", or SEARXNG_URL, must be a URL that starts with https:// or http://.',
    );
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
  const headers = {
    'user-agent': `dsh/${host.version}`,
    ...(login && { authorization: `Basic ${login.toString('base64')}` }),
  };
  url.username = url.password = '';
  url.pathname = url.pathname.replace(/(?:\/search)?\/*$/, '/search');
  url.searchParams.set('q', query);
  url.searchParams.set('format', 'json');
  const engine = `SearXNG at ${url.host}`;
  // The user approved this host, and a query such as "!!g word" redirects to another.
  const response = await proxiedFetch(host.inheritedEnv)(url, { signal, headers, redirect: 'manual' }).catch(
    (error: unknown) => {
      const cause = (error instanceof Error && error.cause) || error;
      throw failure(
        `${engine} cannot be reached (${codeOf(cause) ?? messageOf(cause)}). Check that it runs.`,
      );
    },
  );
  if (response.ok) return hitsIn(await response.json().catch(() => undefined), engine);
  await response.body?.cancel();
  const advice = response.status === 403 ? ' Add "json" to search.formats in its settings.yml.' : '';
  throw failure(`${engine} answered with HTTP ${response.status}.${advice}`);
}

function entryOf({ url, title, snippet = '', date }: SearchHit): string {
  const label = oneLine(title || url, LENGTHS.title).replace(/[[\]\\]/g, '\\$&');
  const target = url.replaceAll('(', '%28').replaceAll(')', '%29');
  const head = `- [${label}](${target})${date ? ` (${oneLine(date, LENGTHS.date)})` : ''}`;
  return `${head}\n  ${oneLine(snippet, LENGTHS.snippet)}`.trimEnd();
}

/** The queries take turns, so that each has its best hits in the list. One that fails does not cost the others. */
export async function searchAll(
  engine: SearchEngine,
  queries: readonly string[],
  { agent, signal }: ToolRun,
) {
  const distinct = [...new Set(queries)];
  const outcomes = await Promise.allSettled(
    distinct.map((query) => engine.search(query, MAX_SOURCES, signal)),
  );
  const lists = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []));
  if (lists.length === 0) throw (outcomes[0] as PromiseRejectedResult).reason;
  const costUsd = (engine.costUsd ?? 0) * lists.filter((hits) => hits.length > 0).length;
  if (costUsd > 0) {
    const usage = { inputTokens: 0, outputTokens: 0, costUsd };
    agent.session.append('tool/usage', { usage });
    agent.ctx.emit('usage/elsewhere', { steps: 0, usage });
  }

  const ranked = lists.flatMap((hits) => [...hits.entries()]).sort(([a], [b]) => a - b);
  const byPage = new Map<string, SearchHit>();
  for (const [, hit] of ranked) {
    const { href = '' } = URL.parse(hit.url) ?? {};
    const page = href.replace(/\/?(?:#.*)?$/, '');
    if (/^https?:/.test(href) && href.length <= LENGTHS.url && !byPage.has(page))
      byPage.set(page, { ...hit, url: href });
  }
  const sources = [...byPage.values()].slice(0, MAX_SOURCES);
  const failures = outcomes.flatMap((outcome, index) =>
    outcome.status === 'rejected' ? `["${distinct[index]}" failed: ${messageOf(outcome.reason)}]` : [],
  );
  return { sources, text: [sources.map(entryOf).join('\n') || 'No results.', ...failures].join('\n') };
}
