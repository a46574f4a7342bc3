// Works out what a run will mount, without running any of it.
import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Definition, Host } from '../contracts/host.ts';
import type { Notice } from '../contracts/interact.ts';
import { UsageError } from '../util/errors.ts';
import { workspaceFolder } from '../util/paths.ts';
import { presets, version } from './builtins.generated.ts';
import { compose, flatten, type Row } from './compose.ts';
import { namesUsedIn, readEnvFile } from './environment.ts';
import { inlineLayer, type Layer } from './layer.ts';
import type { Origin } from './load.ts';
import { originOf } from './origin.ts';
import { ProjectReview } from './review.ts';
import { fileLayers, folderLayers, profileLayers, sharedFiles } from './sources.ts';
import {
  isTrusted,
  recordTrust,
  wasEverTrusted,
  writtenByAgent,
  type Place,
  type TrustItem,
} from './trust.ts';

export interface PlanOptions {
  /** The shipped profile that suits the command. */
  profile: string;
  /** The one that the user asked for. */
  chosenProfile?: string;
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
  patches?: readonly string[];
  /** The command line's settings and rows, in the form of a config file. */
  overrides?: Record<string, unknown>;
  /** Trusts the workspace for this run. */
  trust?: boolean;
  /** A yes is remembered. Without it, an untrusted workspace's config is skipped. */
  askTrust?: (items: readonly TrustItem[]) => Promise<boolean>;
  debug?: boolean;
}

export interface Plan extends Origin {
  rows: Row[];
  /** The workspace as it was found, trusted or not. */
  reviewed: ProjectReview;
  /** All but the workspace's. */
  layers: Layer[];
  notices: Notice[];
}

/** Where the settings come from, which for a worktree of dsh's is the checkout. */
export function placeOf({ cwd, env }: Pick<PlanOptions, 'cwd' | 'env'>): Place {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError('NO_FOLDER', `There is no folder ${cwd}.`);
  const [home, workspace] = [resolve(env.DSH_HOME || join(homedir(), '.dsh')), realpathSync(cwd)];
  return { home, workspace: originOf(home, workspace) ?? workspace };
}

/** The user's layers, in two parts between which the workspace's go, and the review of those. */
export async function survey(options: PlanOptions) {
  const { profile, chosenProfile, env, patches = [], overrides = {} } = options;
  const place = placeOf(options);
  const below = [
    ...(await profileLayers(place.home, profile, chosenProfile)),
    ...(await folderLayers(place.home)),
  ];
  const patchLayers = await Promise.all(patches.map((file) => fileLayers(resolve(file))));
  const above = [...patchLayers.flat(), inlineLayer('command line', overrides, place.workspace)];
  const project = await ProjectReview.of(place, [...below, ...above], env);
  return { place, below, above, project };
}

export type Survey = Awaited<ReturnType<typeof survey>>;

/** Gives the reason why the project is skipped, if it is. */
async function distrust(
  { trust, askTrust }: PlanOptions,
  { place, project }: Survey,
): Promise<string | undefined> {
  const { items } = project;
  if (isTrusted(place, items)) return undefined;
  const agents = trust ? writtenByAgent(place, items) : undefined;
  if (agents?.length === 0) return undefined;
  if (await askTrust?.(items)) {
    recordTrust(place, items);
    return undefined;
  }
  const listed = (some: TrustItem[]) => some.map(({ label }) => label).join(', ');
  const remedy = agents
    ? `--trust does not cover ${listed(agents)}, changed while the agent was at work. Run "dsh trust".`
    : 'Run "dsh trust", or pass --trust.';
  return `Skipped because this folder is not trusted: ${listed(items)}. ${remedy}`;
}

/** `trusted` is the review of the workspace that counts, if any does. */
export async function assemble(
  options: PlanOptions,
  { place, below, above, project: reviewed }: Survey,
  trusted?: ProjectReview,
): Promise<Plan> {
  if (trusted?.error) throw trusted.error;
  const { env, overrides = {}, debug = false } = options;
  const layers = [...below, ...(trusted?.layers ?? []), ...above];
  const rows = compose(layers);
  const rowsById = new Map(flatten(rows).map((row) => [row.id, row]));
  for (const [path, { row: id }] of sharedFiles) {
    const reader = id && rowsById.get(id);
    if (reader) reader.trusted = [...(reader.trusted ?? []), trusted?.parts.get(path)];
  }
  const used = namesUsedIn(rows);
  const notices = [...reviewed.notices];
  const homeFile = join(place.home, '.env');
  const homeVariables = await readEnvFile(homeFile, used, notices);
  const definitions = (name: string): Definition[] =>
    [
      { value: env[name] },
      ...(trusted ?? reviewed).envFiles.map(({ file, values }) => ({
        value: values.get(name),
        file,
        ignored: !trusted?.variables.has(name),
      })),
      { value: homeVariables.get(name), file: homeFile },
    ].filter((each): each is typeof each & Definition => Boolean(each.value));
  const workspace = realpathSync(options.cwd);
  const host: Host = {
    home: place.home,
    workspace,
    origin: place.workspace === workspace ? undefined : place.workspace,
    version,
    debug,
    configSources: layers
      .filter(({ data }) => Object.values(data).some((value) => value !== undefined))
      .map((layer) => layer.locate([]).replace(/:\d+$/, ''))
      .filter((source) => !source.startsWith('bundle ')),
    workspaceData: workspaceFolder(place.home, workspace),
    inheritedEnv: env,
    env: (name) => definitions(name).find(({ ignored }) => !ignored)?.value,
    definitions,
    secretVariables: used.secrets,
    isFromCommandLine: (setting) => overrides[setting] !== undefined,
    trusted: (path) => trusted?.parts.get(path)?.part,
    trustedFrom: (path) => trusted?.parts.get(path)?.folder,
    unreadable(path) {
      const file = trusted?.unreadable.get(path);
      return file && (options.trust || wasEverTrusted(place)) ? file : undefined;
    },
    presets: (folder) => presets[folder] ?? {},
  };
  return { host, rows, notices, layers: [...below, ...above], reviewed, project: trusted };
}

export async function plan(options: PlanOptions): Promise<Plan> {
  const surveyed = await survey(options);
  const text = await distrust(options, surveyed);
  const planned = await assemble(options, surveyed, text ? undefined : surveyed.project);
  if (text) planned.notices.push({ level: 'warning', code: 'UNTRUSTED', text });
  return planned;
}
