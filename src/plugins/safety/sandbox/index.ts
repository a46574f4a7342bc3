// Decides what each caller may touch. Backends enforce that for commands, and the file tools ask here.
import memoizeOne from 'memoize-one';
import * as v from 'valibot';
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import { settingsFolder, twinOf } from '../../../contracts/host.ts';
import type { Caller, Sandbox, SandboxMode, SandboxStatus } from '../../../contracts/sandbox.ts';
import { definePlugin, perCaller, type Context } from '../../../kernel/index.ts';
import { privatePath, ruleAt } from '../../../shared/policy-paths.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { UsageError } from '../../../util/errors.ts';
import { expandPath, realFolder } from '../../../util/real-path.ts';
import { removeRunFolder } from '../../../util/run-folder.ts';
import { redirectCaches } from './caches.ts';
import { Enclosures } from './enclosures.ts';
import { Policies } from './policies.ts';
import { TMP } from './policy.ts';
import { scratchFolder, tempVariables } from './scratch.ts';

const HOW_TO_ASK = 'If a command needs more, run it with the narrowest `grants` and a `justification`.';
const FACTS: Record<SandboxMode, string> = {
  'read-only': `Sandbox: read-only. Nothing can be written, the network is off and credentials are hidden. ${HOW_TO_ASK}`,
  'workspace-write': `Sandbox: you can write in the workspace (but not git's config and hooks) and in private copies of /tmp and toolchain caches, which the user cannot see. The network is off, except between your own commands on localhost. Credentials are hidden. ${HOW_TO_ASK}`,
  'danger-full-access': 'There is no sandbox. Commands have full access and need no grants.',
};
const USE_TMPDIR = ' On this system, use the folder in the variable TMPDIR in place of /tmp.';

/** With the network off, these would take a minute to give up. */
const NO_RETRIES = { npm_config_fetch_retries: '0', PIP_RETRIES: '0', CARGO_NET_RETRY: '0' };

/** A file tool asks about one path several times in a row. */
const lastRuleAt = memoizeOne(ruleAt);

function addedFolder(path: string): string {
  const folder = realFolder(path);
  if (folder === undefined)
    throw new UsageError('NO_FOLDER', `There is no folder ${path}, which --add-dir or addDir names.`);
  return folder;
}

export default definePlugin({
  name: 'sandbox',
  inject: ['host', 'permissions', 'systemPrompt'],
  Config: v.strictObject({
    /** Variables that commands keep although they look like secrets. */
    passEnv: v.optional(v.array(v.string()), []),
    /** Folders that are as writable as the workspace. */
    addDir: v.optional(v.array(v.string()), []),
  }),
  apply(ctx, { passEnv, addDir }) {
    const { host, permissions } = ctx;
    const added = addDir.map((path) => addedFolder(expandPath(path, settingsFolder(host))));
    const policies = new Policies(
      ctx,
      added.filter((path) => !twinOf(host, path)),
    );
    const enclosures = new Enclosures(host, show);
    const status: Sandbox['status'] = async (options) => (await enclosures.select(options)).status;
    let shownMode: SandboxMode | undefined;

    function ruleFor(caller: Caller, path: string) {
      const rules = policies.known(caller)?.rules;
      return rules && lastRuleAt(rules, path);
    }

    const permits: Sandbox['permits'] = (caller, access, path) => {
      const rule = ruleFor(caller, path);
      if (!rule) return true;
      if (access === 'read') return rule.access !== 'none' || rule.standIn !== undefined;
      // A cache may turn out to have no copy, and then the user's own would be written.
      return rule.access === 'write' && (!rule.private || rule.path === TMP);
    };

    async function hostPath(caller: Caller, path: string): Promise<string> {
      const rule = ruleFor(caller, path);
      if (!rule?.private) return rule?.path === path ? (rule.standIn ?? path) : path;
      return privatePath(await enclosures.of(caller.agent, policies.site), path) ?? path;
    }

    function environment(caller: Caller): Record<string, string> {
      const env = scrubEnvironment(host, passEnv);
      const rules = policies.known(caller)?.rules;
      if (!rules) return env;
      const scratch = rules.find((rule) => rule.scratch)?.path;
      const temp = scratch ?? (ruleAt(rules, TMP).access === 'write' ? TMP : '/dev/shm');
      const { ownCache, userHome } = policies.site;
      const enclosure = enclosures.latest.get(rootOf(caller.agent));
      const isWritable = (path: string) => {
        const rule = ruleAt(rules, path);
        return rule.access === 'write' && !(rule.private && enclosure && !privatePath(enclosure, path));
      };
      const caches = isWritable(ownCache) && redirectCaches(ownCache, userHome, env, isWritable);
      const isOffline = !caller.grants.some(({ kind }) => kind === 'network' || kind === 'port');
      return { ...env, ...caches, ...(isOffline && NO_RETRIES), ...tempVariables(temp) };
    }

    function show({ enforcement }: SandboxStatus): void {
      const state = shownMode === 'danger-full-access' ? 'off' : enforcement;
      const item = { text: `sandbox ${state}`, warning: state !== 'full', order: 20, essential: true };
      ctx.get('interact')?.status('sandbox', item);
    }

    /** Only a person who is watching is worth a probe that no command needs yet. */
    function showFor(agent: Agent): void {
      shownMode = permissions.preset(agent).sandbox;
      if (!ctx.get('interact')?.canAsk) return;
      const timer = setTimeout(() => void status().then(show, (error: unknown) => ctx.fiber.report(error)));
      agent.ctx.effect(() => () => clearTimeout(timer));
    }

    ctx.on('agent/session-start', (agent) => {
      if (agent.parent) return;
      showFor(agent);
      agent.ctx.on('session/event', (session, { type }) => {
        if (session !== agent.session) return;
        if (type === 'permission/preset') showFor(agent);
        if (type !== 'turn/start') return;
        // Between turns is when people change things.
        policies.dropSurvey();
        enclosures.latest.get(agent)?.refresh();
      });
    });

    // The session's /tmp would go on showing a file that a granted call has replaced.
    ctx.on('tools/execute', ({ agent, escalation }, next) =>
      escalation?.grants.some(({ kind }) => kind === 'write')
        ? next().finally(() => enclosures.latest.get(rootOf(agent))?.refresh())
        : next(),
    );

    if (process.platform !== 'linux')
      ctx.on('session/deleted', ({ id }) => removeRunFolder(scratchFolder(id)));

    function factFor(agent: Agent): string {
      const mode = permissions.preset(agent).sandbox;
      const folders = mode === 'workspace-write' ? policies.alsoWritable : [];
      const also = folders.length > 0 ? ` Also writable: ${folders.join(', ')}.` : '';
      return (
        FACTS[mode] + also + (process.platform === 'linux' || mode === 'danger-full-access' ? '' : USE_TMPDIR)
      );
    }

    ctx.systemPrompt.fact({ name: 'sandbox', text: factFor });
    ctx.effect(() => () => enclosures.closeAll());
    const viewFor = (owner: Context): Sandbox => ({
      status,
      permits,
      hostPath,
      mirrors: (agent, path) => enclosures.latest.get(rootOf(agent))?.mirrors?.(path) === true,
      environment,
      policy: (caller) => policies.current(caller),
      workFolders: () => policies.protection.roots,
      protectedPaths: () => [
        ...policies.protection.inProject(),
        ...policies.protection.inHome,
        ...policies.site.denied.write.map((path) => ({ path, kind: 'whole' as const })),
      ],
      launch: async (...request) =>
        (await import('./launch.ts')).launch({ ctx, policies, enclosures }, ...request),
      registerBackend: (backend) => owner.effect(() => enclosures.addBackend(backend)),
    });
    ctx.provide('sandbox', perCaller(viewFor));
  },
});
