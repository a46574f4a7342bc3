// `dsh mcp add`, `remove`, `list`, `login` and `logout`
import { join, resolve } from 'node:path';
import { isMap, parse } from 'yaml';
import type { Host } from '../contracts/host.ts';
import type { Mcp, McpServerConfig } from '../contracts/mcp.ts';
import { unattended } from '../contracts/interact.ts';
import type { Context } from '../kernel/index.ts';
import { isWebAddress } from '../util/browser.ts';
import { editConfig } from '../util/config-edit.ts';
import { findConfigFile } from '../util/config-location.ts';
import { UsageError } from '../util/errors.ts';
import { isRecord } from '../util/json.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { isScript } from '../util/scripts-named.ts';
import { folderWith } from '../util/project.ts';
import { readText } from '../util/text.ts';
import { printNotices } from './failure.ts';
import { serviceOf, withTree } from './launch.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';

interface Options extends SharedOptions {
  env?: string[];
  header?: string[];
  transport?: string;
  scope?: string;
  json?: boolean;
}

const usage = (message: string) => new UsageError('USAGE', message);

function withMcp<T>(options: Options, use: (mcp: Mcp, host: Host) => Promise<T>): Promise<T> {
  const prepare = (root: Context) =>
    void root.provide(
      'interact',
      unattended((notice) => printNotices([notice])),
    );
  return withTree({ ...bootOptionsOf(options, 'base'), prepare }, ({ ctx }) =>
    use(serviceOf(ctx, 'mcp'), ctx.host),
  );
}

/** The project's comes first, since its settings win. */
function foldersOf({ home, workspace }: Host, scope: string | undefined): string[] {
  const folders = new Map(
    Object.entries({ project: join(folderWith('.dsh', workspace), '.dsh'), user: home }),
  );
  if (scope === undefined) return [...folders.values()];
  const folder = folders.get(scope);
  if (folder === undefined) throw usage(`--scope is user or project, not "${scope}".`);
  return [folder];
}

function defines(folder: string, name: string): boolean {
  const file = findConfigFile(folder);
  const config: unknown = file && parse(readText(file));
  return isRecord(config) && isRecord(config.mcpServers) && Object.hasOwn(config.mcpServers, name);
}

/** The error does not repeat the item, which is likely a key. */
function pairs(
  items: string[] | undefined,
  shape: RegExp,
  advice: string,
): Record<string, string> | undefined {
  const split = (item: string): [string, string] => {
    const [, name, value = ''] = shape.exec(item) ?? [];
    if (name === undefined) throw usage(advice);
    return [name, value];
  };
  return items && Object.fromEntries(items.map(split));
}

function serverOf([target = '', ...args]: string[], options: Options): McpServerConfig {
  const env = pairs(options.env, /^(\w+)=(.*)$/s, 'Write --env as NAME=value.');
  const headers = pairs(options.header, /^([\w-]+):\s*(.*)$/, 'Write --header as "Name: value".');
  const isRemote = /^https?:/i.test(target);
  const { transport = isRemote ? 'http' : 'stdio' } = options;
  if (!(isRemote ? ['http', 'sse'] : ['stdio']).includes(transport))
    throw usage(
      '--transport is stdio for a command, and http or sse for a URL that starts with http:// or https://.',
    );
  if (!isRemote) {
    if (headers || !target) throw usage('Give a command, or a URL. Only a URL takes --header.');
    return { command: target, args: args.length > 0 ? args : undefined, env };
  }
  if (env || args.length > 0 || !isWebAddress(target))
    throw usage('Give one valid URL, with no arguments and no --env.');
  return { type: transport === 'sse' ? transport : undefined, url: target, headers };
}

/** A server for every folder must run the script that was meant, and not whichever a folder has under that name. */
function anchored(server: McpServerConfig, { workspace }: Host): McpServerConfig {
  const absolute = (word: string) => (isScript(resolve(workspace, word)) ? resolve(workspace, word) : word);
  const { command, args } = server;
  return {
    ...server,
    command: command?.includes('/') ? absolute(command) : command,
    args: args?.map(absolute),
  };
}

async function add([name = '', ...words]: string[], options: Options): Promise<number> {
  if (!/^[A-Za-z\d][\w-]*$/.test(name)) throw usage('A server\'s name takes letters, digits, "_" and "-".');
  const server = serverOf(words, options);
  return withMcp(options, async (_, host) => {
    const [folder = ''] = foldersOf(host, options.scope ?? 'user');
    if (defines(folder, name))
      throw usage(`There is a server "${name}" already. Run "dsh mcp remove ${name}" first.`);
    const file = await editConfig(folder, (document) => {
      if (!isMap(document.get('mcpServers'))) document.set('mcpServers', document.createNode({}));
      document.setIn(
        ['mcpServers', name],
        document.createNode(options.scope === 'project' ? server : anchored(server, host)),
      );
    });
    const next =
      options.scope === 'project' ? 'Run "dsh trust" to let it start.' : '"dsh mcp list" tries it.';
    await printOutput(`Added ${name} to ${displayPath(file, host.workspace)}. ${next}`);
    return 0;
  });
}

const remove = ([name = '']: string[], options: Options): Promise<number> =>
  withMcp(options, async (mcp, host) => {
    const folder = foldersOf(host, options.scope).find((each) => defines(each, name));
    if (folder === undefined) {
      const { source } = (await mcp.list()).find((server) => server.name === name) ?? {};
      throw usage(
        source?.endsWith('.json')
          ? `"${name}" is in ${source}, which other agents read too. Remove it there, or give it "disabled: true" under mcpServers in your config.`
          : `The config has no MCP server "${name}". "dsh mcp list" shows them.`,
      );
    }
    // A local server has no tokens, and a broken entry has to be removable.
    await mcp.logout(name).catch(() => false);
    const file = await editConfig(folder, (document) => document.deleteIn(['mcpServers', name]));
    await printOutput(`Removed ${name} from ${displayPath(file, host.workspace)}.`);
    return 0;
  });

async function list(_: string[], options: Options): Promise<number> {
  const servers = await withMcp(options, (mcp) => mcp.list({ connect: true }));
  const column = (key: 'name' | 'state' | 'source', text: string) =>
    text.padEnd(Math.max(...servers.map((server) => server[key].length)));
  const lines = servers.map(({ name, state, source, detail }) =>
    [column('name', name), column('state', state), column('source', source), detail].join('  ').trimEnd(),
  );
  if (options.json) await printOutput(JSON.stringify(servers, undefined, 2));
  else if (lines.length > 0) await printOutput(lines.join('\n'));
  else printError('No MCP server is configured. Add one with "dsh mcp add".');
  return servers.some(({ state }) => state === 'failed') ? 1 : 0;
}

async function login([name = '']: string[], options: Options): Promise<number> {
  await withMcp(options, (mcp) => mcp.login(name, (url) => printError(`If no browser opens, visit ${url}`)));
  await printOutput(`Logged in to ${name}.`);
  return 0;
}

async function logout([name = '']: string[], options: Options): Promise<number> {
  const hadTokens = await withMcp(options, (mcp) => mcp.logout(name));
  await printOutput(hadTokens ? `Logged out of ${name}.` : `No token is stored for ${name}.`);
  return 0;
}

export const actions = { add, remove, list, login, logout };
export type McpAction = keyof typeof actions;
