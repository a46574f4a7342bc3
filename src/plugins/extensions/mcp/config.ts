// Finds the configured servers, and reads one's settings as other agents write them.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import * as v from 'valibot';
import { folderOfShared, settingsFolder } from '../../../contracts/host.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { ifExists, messageOf } from '../../../util/errors.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { Milliseconds } from '../../../util/numbers.ts';
import { projectFolders } from '../../../util/project.ts';
import { expandPath, realPath } from '../../../util/real-path.ts';
import { validate } from '../../../util/schema.ts';
import { readSettingsFile } from '../../../util/settings-file.ts';
import { readText } from '../../../util/text.ts';

export interface Entry {
  name: string;
  source: string;
  written: unknown;
  /** Where it starts, if not in the workspace. */
  folder?: string;
  /** It holds no variables. */
  isLiteral?: boolean;
}

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
const SECRET_HEADER = /auth|key|token|secret|cookie/i;

/** YAML reads `8080` and `true` as other things than text. */
const text = v.pipe(v.union([v.string(), v.number(), v.boolean()], 'must be text'), v.transform(String));

/** Other agents have keys of their own, which are passed over. */
const ServerSchema = v.object({
  type: v.optional(v.picklist(['stdio', 'http', 'streamable-http', 'sse'], 'must be stdio, http or sse')),
  command: v.optional(v.string()),
  args: v.optional(v.array(text, 'must be a list'), []),
  env: v.optional(v.record(v.string(), text), {}),
  cwd: v.optional(v.string()),
  url: v.optional(v.string()),
  headers: v.optional(v.record(v.string(), text), {}),
  oauth: v.optional(
    v.object({
      clientId: v.optional(text),
      clientSecret: v.optional(v.string()),
      callbackPort: v.optional(v.number()),
      scopes: v.optional(v.string()),
    }),
    {},
  ),
  roots: v.optional(v.boolean(), true),
  connectTimeoutMs: v.optional(Milliseconds),
  timeoutMs: v.optional(Milliseconds),
});

type Fields = Omit<v.InferOutput<typeof ServerSchema>, 'command' | 'url'>;
export type LocalConfig = Fields & { command: string; url?: undefined };
export type RemoteConfig = Fields & { url: URL };
export type ServerConfig = LocalConfig | RemoteConfig;

/** Claude Code keeps its history in the same file, so it can be large. Commands can neither read nor write it. */
function readClaudeFile(ctx: Context): Record<string, unknown> {
  const file = join(homedir(), '.claude.json');
  try {
    const text = ifExists(() => statSync(file).isFile() && readText(file).trim());
    const data = text && tryParseJson(text);
    if (isRecord(data)) return data;
    // The parser's own message would quote the file, which holds keys.
    if (text) throw new Error('it is not a valid JSON object.');
  } catch (error) {
    warnUser(ctx, `~/.claude.json is skipped: ${messageOf(error)}`);
  }
  return {};
}

function claudeServers(ctx: Context) {
  const { mcpServers, projects } = readClaudeFile(ctx);
  const workspace = settingsFolder(ctx.host);
  const keys = projectFolders(workspace).flatMap((folder) => [folder, folder.replaceAll('\\', '/')]);
  const [project = {}] = keys
    .reverse()
    .map((key) => isRecord(projects) && projects[key])
    .filter(isRecord);
  const off = [project.disabledMcpServers, project.disabledMcpjsonServers].flat();
  return { all: mcpServers, here: project.mcpServers, off };
}

/** Of servers with one name, the config's wins, and then the one that is most particular to the project. */
export async function findServers(ctx: Context, configured: object): Promise<Entry[]> {
  const { host } = ctx;
  // In the home folder, it counts as the project's.
  const user =
    realPath(homedir()) === host.workspace
      ? undefined
      : await readSettingsFile(join(homedir(), '.mcp.json')).catch((error: unknown) =>
          warnUser(ctx, messageOf(error)),
        );
  const claude = claudeServers(ctx);
  const sources: [source: string, servers: unknown, folder?: string][] = [
    ['~/.claude.json', claude.all],
    ['~/.mcp.json', user && (user.mcpServers ?? (Object.keys(user).length > 0 ? null : {}))],
    ['.mcp.json', host.trusted('.mcp.json'), folderOfShared(host, '.mcp.json')],
    ['~/.claude.json', claude.here],
    ['config', configured],
  ];
  const entries = new Map<string, Entry>();
  for (const [source, servers, folder] of sources) {
    if (isRecord(servers))
      for (const [name, written] of Object.entries(servers)) {
        const isOff = source !== 'config' && claude.off.includes(name);
        entries.set(name, { name, source, folder, written: isOff ? { disabled: true } : written });
      }
    else if (servers !== undefined)
      warnUser(ctx, `${source} is skipped: "mcpServers" must map names to servers.`);
  }
  return [...entries.values()];
}

export const isDisabled = ({ written }: Entry): boolean =>
  isRecord(written) && (written.disabled === true || written.enabled === false);

function expand(value: unknown, ctx: Context): unknown {
  if (Array.isArray(value)) return value.map((item) => expand(item, ctx));
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item ?? undefined, ctx)]),
    );
  if (typeof value !== 'string') return value;
  return value.replace(VARIABLE, (_, name: string, fallback?: string) => {
    const found = ctx.host.env(name) ?? fallback ?? ctx.host.inheritedEnv[name];
    if (found === undefined) throw new Error(`its settings read the variable ${name}, which is not set`);
    return found;
  });
}

/** The variables that they come from count as secret too, so commands and other servers lose them. */
function protectSecrets({ env, headers, oauth }: Fields, variables: string[], ctx: Context): void {
  const plain = scrubEnvironment({ inheritedEnv: env, secretVariables: ctx.host.secretVariables });
  const secrets = [
    ...Object.entries(env).flatMap(([name, value]) => (name in plain || isAbsolute(value) ? [] : value)),
    // The token, without a scheme such as `Bearer`.
    ...Object.entries(headers).map(([name, value]) =>
      SECRET_HEADER.test(name) ? value.split(' ').at(-1) : '',
    ),
    oauth.clientSecret,
  ];
  for (const value of secrets.filter(Boolean))
    ctx.get('credentials')?.protect({ value, name: variables.find((name) => ctx.host.env(name) === value) });
}

export async function readConfig(
  { written, source, folder, isLiteral }: Entry,
  ctx: Context,
): Promise<ServerConfig> {
  const invalid = (problem: string) => new Error(`in ${source}, ${problem}`);
  if (!isRecord(written)) throw invalid('it needs a "command" or a "url"');
  const named = { type: written.transport, ...written };
  const checked = await validate(ServerSchema, isLiteral ? named : expand(named, ctx));
  if (checked.problems !== undefined) throw invalid(checked.problems);
  const { command, url: address, ...fields } = checked.value;
  const variables = [...JSON.stringify(written).matchAll(VARIABLE)].flatMap(([, name]) => name ?? []);
  protectSecrets(fields, variables, ctx);
  if (!command === !address) throw invalid('it needs either a "command" or a "url"');
  if (command)
    return { ...fields, command, cwd: folder ? expandPath(fields.cwd ?? '.', folder) : fields.cwd };
  const url = URL.parse(address ?? '');
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid('its url must start with http:// or https://');
  if (url.username || url.password) throw invalid('its url holds a password. Send that in "headers"');
  return { ...fields, url };
}
