// `dsh demo`: a scripted model fixes a bug through the real loop, tools and sandbox.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { demoScript, FILES, TASK } from './demo-project.ts';
import { launch } from './launch.ts';
import type { SharedOptions } from './options.ts';
import { hasTerminal } from './run.ts';

const LABEL =
  'Demo: the model is scripted. The tools and the sandbox are real, and work in a temporary project.';

export async function demo({ debug }: SharedOptions): Promise<number> {
  const root = mkdtempSync(join(tmpdir(), 'dsh-demo-'));
  process.once('exit', () => rmSync(root, { recursive: true, force: true }));
  const cwd = join(root, 'shop');
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const interactive = hasTerminal();
  const isNodeOnPath = (process.env.PATH ?? '')
    .split(delimiter)
    .some((folder) => existsSync(join(folder, 'node')));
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
