// `dsh models [provider]`. Local servers are always asked, and a hosted one only when it is named.
import { serviceOf } from '../boot/boot.ts';
import type { Llm, ModelListing, ProviderListing } from '../contracts/llm.ts';
import { messageOf, orNothing } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { plural } from '../util/text.ts';
import { dotted } from '../view/figures.ts';
import { inert, inertJson, oneLine } from '../view/inert.ts';
import { contextText, priceText } from '../view/models.ts';
import { inColumns } from './columns.ts';
import { namedProvider } from './login.ts';
import type { SharedOptions } from './options.ts';
import { inTree } from './tree.ts';

const LOCAL_PATIENCE_MS = 2000;
const MOST_UNASKED = 12;

interface Group {
  provider: ProviderListing;
  models: ModelListing[];
  problem?: string;
}

async function groupOf(llm: Llm, provider: ProviderListing, isNamed: boolean): Promise<Group> {
  const { name, isLocal, needsKey, keySource } = provider;
  const asks = isLocal || (isNamed && (!needsKey || keySource));
  try {
    const signal = isNamed ? new AbortController().signal : AbortSignal.timeout(LOCAL_PATIENCE_MS);
    return { provider, models: asks ? await llm.refresh(name, { signal }) : llm.models(name) };
  } catch (error) {
    return { provider, models: llm.models(name), problem: messageOf(error) };
  }
}

function stateOf({ provider, models, problem }: Group): string {
  const { name, host = 'an invalid address', isLocal, needsKey, keySource } = provider;
  if (isLocal) return `${problem ? 'not answering' : 'running'} at ${host}`;
  if (needsKey && !keySource) return `no key; run "dsh login ${name}"`;
  return dotted(
    keySource ? `key from ${keySource}` : host,
    models.length === 0 && `ask it with "dsh models ${name}"`,
  );
}

function table(groups: Group[], isDefault: (listing: ModelListing) => boolean, limit: number): string {
  const cellsOf = (listing: ModelListing) => [
    `${isDefault(listing) ? '*' : ' '} ${oneLine(listing.model)}`,
    contextText(listing),
    priceText(listing.price),
    listing.images ? 'images' : '',
  ];
  const shown = groups.flatMap(({ models }) => models.slice(0, limit));
  const rows = inColumns(shown.map(cellsOf), '   ');
  const lines = groups.flatMap((group) => {
    const { name } = group.provider;
    const hidden = group.models.length - limit;
    return [
      oneLine(`${name}: ${stateOf(group)}`),
      ...rows.splice(0, Math.min(group.models.length, limit)),
      ...(hidden > 0 ? [`  … "dsh models ${name}" lists ${plural(hidden, 'more model')}`] : []),
    ];
  });
  const legend = "Context in tokens, and this hour's price for a million. * marks the default.";
  return [...lines, '', legend].join('\n');
}

export const models = inTree(async (ctx, [name], { json }: SharedOptions & { json?: boolean }) => {
  const llm = serviceOf(ctx, 'llm');
  const providers = name ? [namedProvider([name], llm.providers())] : llm.providers();
  const groups = await Promise.all(providers.map((provider) => groupOf(llm, provider, name !== undefined)));
  const usual = orNothing(() => llm.resolve());
  const isDefault = ({ provider, model }: ModelListing) =>
    provider === usual?.provider && model === usual.model;
  const records = groups.flatMap(({ provider: { needsKey, keySource }, models: listed }) =>
    listed.map((listing) => ({
      ...listing,
      price: listing.price ?? null,
      isReady: !needsKey || keySource !== undefined,
      isDefault: isDefault(listing),
    })),
  );
  const limit = name ? Infinity : MOST_UNASKED;
  await printOutput(
    json ? inertJson(JSON.stringify(records, undefined, 2)) : table(groups, isDefault, limit),
  );
  const problem = name && groups[0]?.problem;
  if (problem) printError(`error: ${inert(problem)}`);
  return problem ? 1 : 0;
});
