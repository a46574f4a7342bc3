// `dsh mcp add`, `remove`, `list`, `login` and `logout`
import { join, resolve } from 'node:path';
import { isMap } from 'yaml';
import { serviceOf } from '../boot/boot.ts';
import { readConfigFile } from '../boot/config-file.ts';
import type { Host } from '../contracts/host.ts';
import type { Mcp, McpServerConfig } from '../contracts/mcp.ts';
import { unattended } from '../contracts/interact.ts';
import { isWebAddress } from '../util/browser.ts';
import { editConfig } from '../util/config-edit.ts';
import { findConfigFile } from '../util/config-location.ts';
import { isRecord } from '../util/json.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { isScript } from '../util/scripts-named.ts';
import { folderWith } from '../util/project.ts';
import { inColumns } from './columns.ts';
import { printNotices } from './failure.ts';
import { refuse, type SharedOptions } from './options.ts';
import { inTree } from './tree.ts';

interface Options extends SharedOptions {
  env?: string[];
  header?: string[];
  transport?: string;
  scope?: 'user' | 'project';
  json?: boolean;
}

const interact = unattended((notice) => printNotices([notice]));

const withMcp = <T>(action: (mcp: Mcp, words: string[], options: Options, host: Host) => Promise<T>) =>
  inTree(
    (ctx, words, options: Options) => action(serviceOf(ctx, 'mcp'), words, options, ctx.host),
    (root) => void root.provide('interact', interact),
  );

/** The project's comes first, since its settings win. */
const foldersOf = ({ home, workspace }: Host) => ({
  project: join(folderWith('.dsh', workspace), '.dsh'),
  user: home,
});

async function defines(folder: string, name: string): Promise<boolean> {
  const file = findConfigFile(folder);
  const servers = file && (await readConfigFile(file))?.data.mcpServers;
  return isRecord(servers) && Object.hasOwn(servers, name);
}

/** The error does not repeat the item, which is likely a key. */
function pairs(
  items: string[] | undefined,
  shape: RegExp,
  advice: string,
): Record<string, string> | undefined {
  const split = (item: string): [string, string] => {
    const [, name, value = ''] = shape.exec(item) ?? [];
    if (name === undefined) refuse(advice);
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
    refuse(
      '--transport is stdio for a command, and http or sse for a URL that starts with http:// or https://.',
    );
  if (!isRemote) {
    if (headers || !target) refuse('Give a command, or a URL. Only a URL takes --header.');
    return { command: target, args: args.length > 0 ? args : undefined, env };
  }
  if (env || args.length > 0 || !isWebAddress(target))
    refuse('Give one valid URL, with no arguments and no --env.');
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

export const add = withMcp(async (_, [name = '', ...words], options, host) => {
  if (!/^[A-Za-z\d][\w-]*$/.test(name)) refuse('A server\'s name takes letters, digits, "_" and "-".');
  const { scope = 'user' } = options;
  const [server, folder] = [serverOf(words, options), foldersOf(host)[scope]];
  if (await defines(folder, name))
    refuse(`There is a server "${name}" already. Run "dsh mcp remove ${name}" first.`);
  const file = await editConfig(folder, (document) => {
    if (!isMap(document.get('mcpServers'))) document.set('mcpServers', document.createNode({}));
    const saved = scope === 'project' ? server : anchored(server, host);
    document.setIn(['mcpServers', name], document.createNode(saved));
  });
  const next = scope === 'project' ? 'Run "dsh trust" to let it start.' : '"dsh mcp list" tries it.';
  await printOutput(`Added ${name} to ${displayPath(file, host.workspace)}. ${next}`);
});

export const remove = withMcp(async (mcp, [name = ''], { scope }, host) => {
  const folders = foldersOf(host);
  let folder: string | undefined;
  for (const each of scope ? [folders[scope]] : Object.values(folders))
    folder ??= (await defines(each, name)) ? each : undefined;
  if (folder === undefined) {
    const { source } = (await mcp.list()).find((server) => server.name === name) ?? {};
    refuse(
      source?.endsWith('.json')
        ? `"${name}" is in ${source}, which other agents read too. Remove it there, or give it "disabled: true" under mcpServers in your config.`
        : `The config has no MCP server "${name}". "dsh mcp list" shows them.`,
    );
  }
  // A local server has no tokens, and a broken entry has to be removable.
  await mcp.logout(name).catch(() => false);
  const file = await editConfig(folder, (document) => document.deleteIn(['mcpServers', name]));
  await printOutput(`Removed ${name} from ${displayPath(file, host.workspace)}.`);
});

export const list = withMcp(async (mcp, _, { json }) => {
  const servers = await mcp.list({ connect: true });
  const rows = servers.map(({ name, state, source, detail }) => [name, state, source, detail]);
  if (json) await printOutput(JSON.stringify(servers, undefined, 2));
  else if (rows.length > 0) await printOutput(inColumns(rows).join('\n'));
  else printError('No MCP server is configured. Add one with "dsh mcp add".');
  return servers.some(({ state }) => state === 'failed') ? 1 : 0;
});

export const login = withMcp(async (mcp, [name = '']) => {
  await mcp.login(name, (url) => printError(`If no browser opens, visit ${url}`));
  await printOutput(`Logged in to ${name}.`);
});

export const logout = withMcp(async (mcp, [name = '']) => {
  await printOutput((await mcp.logout(name)) ? `Logged out of ${name}.` : `No token is stored for ${name}.`);
});
