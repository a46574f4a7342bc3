// Decides what each caller may touch. Backends enforce that for commands, and the file tools ask here.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import {
  ruleAt,
  type Caller,
  type Sandbox,
  type SandboxMode,
  type SandboxPolicy,
  type SandboxStatus,
} from '../../../contracts/sandbox.ts';
import { savedOutputFolder } from '../../../contracts/spill.ts';
import { definePlugin, perCaller, type Context } from '../../../kernel/index.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { messageOf } from '../../../util/errors.ts';
import { trustedPath } from '../../../util/programs.ts';
import { realPath } from '../../../util/real-path.ts';
import { Enclosures, unavailable } from './enclosures.ts';
import { buildPolicy, TMP, withRules } from './policy.ts';
import { Survey } from './site.ts';

const HOW_TO_ASK = 'If a command needs more, run it with the narrowest `grants` and a `justification`.';
const FACTS: Record<SandboxMode, string> = {
  'read-only': `Sandbox: read-only. Nothing can be written, the network is off and credentials are hidden. ${HOW_TO_ASK}`,
  'workspace-write': `Sandbox: you can write in the workspace (but not git's config and hooks) and in a private /tmp that the user cannot see. The network is off, except between your own commands on localhost. Credentials are hidden. ${HOW_TO_ASK}`,
  'danger-full-access': 'There is no sandbox. Commands have full access and need no grants.',
};

export default definePlugin({
  name: 'sandbox',
  inject: ['host', 'permissions', 'systemPrompt'],
  Config: v.strictObject({
    /** Variables that commands keep although they look like secrets. */
    passEnv: v.optional(v.array(v.string()), []),
  }),
  apply(ctx, { passEnv }) {
    const { host, permissions } = ctx;
    const enclosures = new Enclosures(host, (status) => show(status));
    const ungranted = new WeakMap<Agent, { survey: Survey; mode: SandboxMode; policy: SandboxPolicy }>();
    let survey: Survey | undefined;
    let shownMode: SandboxMode | undefined;

    const modeOf = ({ agent, grants }: Caller): SandboxMode =>
      grants.some(({ kind }) => kind === 'unsandboxed')
        ? 'danger-full-access'
        : permissions.preset(agent).sandbox;

    /** By the last survey, which will do for the file tools: they need no mounts. */
    function knownPolicy(caller: Caller): SandboxPolicy | undefined {
      const { agent, grants } = caller;
      const mode = modeOf(caller);
      if (mode === 'danger-full-access') return undefined;
      survey ??= new Survey(host);
      const known = ungranted.get(agent);
      if (grants.length === 0 && known?.survey === survey && known.mode === mode) return known.policy;
      const shown = [join(host.home, 'skills'), savedOutputFolder(host, agent.id)].map(realPath);
      const policy = buildPolicy({ site: survey.site, readOnly: mode === 'read-only', grants, shown });
      if (grants.length === 0) ungranted.set(agent, { survey, mode, policy });
      return policy;
    }

    function dropStaleSurvey(): void {
      if (survey && !survey.isCurrent()) survey = undefined;
    }

    function policy(caller: Caller): SandboxPolicy | undefined {
      dropStaleSurvey();
      return knownPolicy(caller);
    }

    const permits: Sandbox['permits'] = (caller, access, path) => {
      const rules = knownPolicy(caller)?.rules;
      return !rules || ['write', access].includes(ruleAt(rules, path).access);
    };

    async function hostPath(caller: Caller, path: string): Promise<string> {
      const rules = knownPolicy(caller)?.rules;
      if (!rules || !ruleAt(rules, path).private) return path;
      return (await enclosures.of(caller.agent)).tmp + path.slice(TMP.length);
    }

    function environment(caller: Caller): Record<string, string> {
      const env = scrubEnvironment(host, passEnv);
      const rules = knownPolicy(caller)?.rules;
      if (!rules) return env;
      const TMPDIR = ruleAt(rules, TMP).access === 'write' ? TMP : '/dev/shm';
      return { ...env, TMPDIR, TMP: TMPDIR, TEMP: TMPDIR };
    }

    async function requireConsent(status: SandboxStatus, { signal }: Caller): Promise<void> {
      if (status.enforcement !== 'partial') return;
      const consent = ctx.get('partialSandbox');
      if (!consent) throw unavailable(['No plugin can accept a partial sandbox.', ...status.missing]);
      await consent.require(status, signal);
    }

    const launch: Sandbox['launch'] = async (caller, { argv, pipes }, start) => {
      const env = { PATH: trustedPath(host) };
      const attempt = async (confining: SandboxPolicy | undefined) => {
        if (!confining) return start({ argv, env });
        const enclosure = await enclosures.of(caller.agent);
        // Only what exists can be mounted.
        mkdirSync(savedOutputFolder(host, caller.agent.id), { recursive: true, mode: 0o700 });
        const rules = withRules(confining.rules, [{ path: pipes, access: 'read', pipes: true }]);
        return start({ argv: enclosure.wrap({ ...confining, rules }, argv), env });
      };
      const confining = policy(caller);
      if (confining) await requireConsent((await enclosures.select()).status, caller);
      try {
        return await attempt(confining);
      } catch (error) {
        if (!confining) throw error;
      }
      const { backend, status } = await enclosures.select({ again: true });
      if (!backend) throw unavailable(status.missing);
      await requireConsent(status, caller);
      return attempt(confining).catch((error: unknown) => {
        throw unavailable([`${backend.name} could not start here (${messageOf(error)}).`]);
      });
    };

    function show({ enforcement }: Pick<SandboxStatus, 'enforcement'>): void {
      const state = shownMode === 'danger-full-access' ? 'off' : enforcement;
      const item = { text: `sandbox ${state}`, warning: state !== 'full', order: 20, essential: true };
      ctx.get('interact')?.status('sandbox', item);
    }

    const status: Sandbox['status'] = async (options) => (await enclosures.select(options)).status;

    /** Only a person who is watching is worth a probe that no command needs yet. */
    function showFor(agent: Agent): void {
      shownMode = permissions.preset(agent).sandbox;
      if (!ctx.get('interact')?.canAsk) return;
      const timer = setTimeout(() => void status().then(show, (error: unknown) => ctx.fiber.report(error)));
      agent.ctx.effect(() => () => clearTimeout(timer));
    }

    ctx.on('agent/session-start', (agent) => {
      showFor(agent);
      agent.ctx.on('session/event', (session, { type }) => {
        if (session !== agent.session) return;
        if (type === 'permission/preset') showFor(agent);
        if (type !== 'turn/start') return;
        // Between turns is when people change things.
        dropStaleSurvey();
        void enclosures.refresh(agent);
      });
    });

    ctx.systemPrompt.fact({ name: 'sandbox', text: (agent) => FACTS[permissions.preset(agent).sandbox] });
    ctx.effect(() => () => enclosures.closeAll());
    const viewFor = (owner: Context): Sandbox => ({
      status,
      permits,
      hostPath,
      policy,
      environment,
      launch,
      registerBackend: (backend) => owner.effect(() => enclosures.addBackend(backend)),
    });
    ctx.provide('sandbox', perCaller(viewFor));
  },
});
