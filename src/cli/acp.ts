// `dsh acp`: serves an editor on stdio, with a tree of plugins for each of its sessions.
import { boot, shutDown, type Booted, type BootOptions } from '../boot/boot.ts';
import { version } from '../boot/builtins.generated.ts';
import { placeOf } from '../boot/plan.ts';
import { recordTrust, type TrustItem } from '../boot/trust.ts';
import type { EditorTree } from '../plugins/surfaces/acp/seat.ts';
import { serve } from '../plugins/surfaces/acp/server.ts';
import { keepPace } from '../shared/pace.ts';
import { watchLifetime } from './lifetime.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';
import { dumpConfig } from './run.ts';
import { listItems } from './trust-prompt.ts';

async function plant(options: BootOptions, living: Set<Booted>): Promise<EditorTree> {
  let skipped: readonly TrustItem[] = [];
  const booted = await boot({
    ...options,
    furnish: keepPace,
    askTrust(items) {
      skipped = items;
      return Promise.resolve(false);
    },
  });
  living.add(booted);
  const { ctx, notices } = booted;
  // Boot's word on the matter is held back until the user has been asked.
  const warning = notices.find(({ code }) => code === 'UNTRUSTED');
  return {
    ctx,
    notices: notices.filter((notice) => notice !== warning),
    untrusted: warning && {
      items: listItems(skipped),
      warning: warning.text,
      trust: () => recordTrust(placeOf(options), skipped),
    },
    close: () => shutDown(ctx).finally(() => living.delete(booted)),
  };
}

export async function acp(words: string[], options: SharedOptions & { login?: boolean }): Promise<number> {
  if (options.login) return (await import('./login.ts')).login(words, options).then(() => 0);
  if (options.dumpConfig) return dumpConfig(options, 'acp');
  const living = new Set<Booted>();
  const lifetime = watchLifetime((error) => [...living].some(({ blame }) => blame(error)));
  await serve({
    version,
    ownFolder: bootOptionsOf(options, 'acp').cwd,
    plant({ cwd, additionalDirectories = [] }) {
      const addDir = [...(options.addDir ?? []), ...additionalDirectories];
      const own = { ...options, cwd, addDir: addDir.length > 0 ? addDir : undefined };
      return plant(bootOptionsOf(own, 'acp'), living);
    },
    signal: lifetime.signal,
  });
  return lifetime.exitCode() ?? 0;
}
