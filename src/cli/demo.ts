// `dsh demo`: a scripted model fixes a bug through the real loop, tools and sandbox.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from '../testing/place.ts';
import { findProgram } from '../util/programs.ts';
import { demoScript, FILES, TASK } from './demo-project.ts';
import { hasTerminal, launch } from './launch.ts';
import type { SharedOptions } from './options.ts';

const LABEL =
  'Demo: the model is scripted. The tools and the sandbox are real, and work in a temporary project.';

export async function demo(_: string[], { debug }: SharedOptions): Promise<number> {
  const root = mkdtempSync(join(tmpdir(), 'dsh-demo-'));
  process.once('exit', () => rmSync(root, { recursive: true, force: true }));
  const cwd = join(root, 'shop');
  writeFiles(cwd, FILES);
  const interactive = hasTerminal();
  const isNodeOnPath = findProgram('node', process.env.PATH ?? '') !== undefined;
  const { script, outcome } = demoScript({ isNodeOnPath, paced: interactive });
  const plugins = [
    { id: 'scripted', name: 'dsh:models/scripted', config: { script } },
    ...(interactive ? [] : [{ id: 'headless', config: { transcript: true } }]),
  ];
  const exitCode = await launch(
    {
      profile: interactive ? 'tui' : 'headless',
      cwd,
      // A home of its own keeps the user's config out of the demo, and the demo out of the user's sessions.
      env: { ...process.env, DSH_HOME: join(root, 'home') },
      overrides: { model: 'scripted/scripted-demo', allow: ['partial-sandbox'], plugins },
      debug,
    },
    { prompt: TASK, throwaway: true, notices: [{ level: 'info', text: LABEL }] },
  );
  return exitCode || (interactive || outcome.fixed ? 0 : 1);
}
