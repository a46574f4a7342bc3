// Finds keys, stores them, and keeps them out of what tools give back.
import { join } from 'node:path';
import type { Credential, Credentials } from '../../../contracts/credentials.ts';
import type { Definition } from '../../../contracts/host.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { displayPath } from '../../../util/paths.ts';
import { AuthFile } from './auth-file.ts';
import { EnvFiles } from './env-files.ts';
import { refusePlaceholder, restoredArguments } from './placeholders.ts';
import { makeHomePrivate } from './private-home.ts';
import { Secrets } from './redaction.ts';

/** How long a key may go unnoticed that another process has stored and that no request has used. */
const GATHER_EVERY_MS = 1000;

/** The message that starts a turn has had its own search. */
const JUST_NOW_MS = 50;

export default definePlugin({
  name: 'credentials',
  inject: ['host'],
  apply(ctx) {
    const { host } = ctx;
    const auth = new AuthFile(join(host.home, 'auth.json'));
    const envFiles = new EnvFiles(host);
    // Whoever logs in during a session means that key, whatever the environment holds.
    const justStored = new Set<string>();
    const secrets = new Secrets();
    const hide = (secret: string) => secrets.add(secret);
    let gathered = { at: -Infinity, variables: 0 };

    function storedAs(name: string): Definition | undefined {
      const value = auth.keys.get(name);
      return value?.trim() ? { value, file: auth.path } : undefined;
    }

    function resolve(name: string): Credential | undefined {
      host.secretVariables.add(name);
      const defined = host.definitions(name).filter(({ ignored, value }) => !ignored && value.trim());
      const found =
        defined.find(({ file }) => !file && !justStored.has(name)) ??
        storedAs(name) ??
        defined.find(({ file }) => file);
      if (!found) return undefined;
      hide(found.value);
      const place = found.file && displayPath(found.file);
      const source = !place ? name : found.file === auth.path ? place : `${name} in ${place}`;
      // A pasted key often brings a space or a line ending along.
      return { value: found.value.trim(), source, isInherited: !place };
    }

    /** With the keys that are outranked or untrusted. */
    function current(): Secrets {
      const now = { at: Date.now(), variables: host.secretVariables.size };
      if (Math.abs(now.at - gathered.at) < GATHER_EVERY_MS && now.variables === gathered.variables)
        return secrets;
      gathered = now;
      auth.keys.forEach(hide);
      for (const name of host.secretVariables) for (const { value } of host.definitions(name)) hide(value);
      return secrets;
    }

    const credentials: Credentials = {
      resolve,
      protect({ name, value }) {
        if (name) host.secretVariables.add(name);
        if (value) hide(value);
      },
      redact(data) {
        if (!envFiles.hasSearched) envFiles.freshSecrets().forEach(hide);
        return current().redact(data);
      },
      redactStream() {
        envFiles.freshSecrets().forEach(hide);
        return current().redactStream();
      },
      stored: () => [...auth.keys.keys()],
      store(name, value) {
        makeHomePrivate(host);
        auth.set(name, value);
        justStored.add(name);
        hide(value);
        return auth.path;
      },
      remove(name) {
        auth.set(name, undefined);
        justStored.delete(name);
      },
    };
    ctx.provide('credentials', credentials);

    ctx.on('agent/session-start', () => {
      try {
        makeHomePrivate(host);
      } catch (error) {
        // Some file systems have no modes, which is worth a warning but not the session.
        ctx.fiber.report(error);
      }
    });
    ctx.on('agent/phase', (agent, phase) => {
      if (!agent.parent) envFiles.searchAgain(phase === 'idle' ? 0 : JUST_NOW_MS);
    });
    ctx.on('tools/guard', (call) => {
      envFiles.freshSecrets(call.escalation).forEach(hide);
      return refusePlaceholder(call, current());
    });
    ctx.on('tools/execute', async (call, next) => {
      try {
        return await next({ ...call, args: restoredArguments(call, secrets) });
      } finally {
        // A command may fetch a secret and print it.
        envFiles.freshSecrets({}, call.arguments).forEach(hide);
      }
    });
    // Spilling goes around this, and so saves what is redacted. The value is not logged, and need not be plain.
    ctx.on('tools/post-execute', async (_, next) => {
      const { value, ...shown } = await next();
      return { ...credentials.redact(shown), value };
    });
  },
});
