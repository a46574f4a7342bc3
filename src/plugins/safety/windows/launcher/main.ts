// A program of its own: `node windows-launcher.cjs PLAN PROGRAM ARGUMENT…`. It never runs PROGRAM unrestricted.
import { writeSync } from 'node:fs';
import { COMMAND_ENV } from '../../../../contracts/sandbox.ts';
import { messageOf } from '../../../../util/errors.ts';
import type { Plan } from '../plan.ts';

const FAILED = 125;

async function launch([planText = '', ...argv]: string[]): Promise<number> {
  const { entries, notes } = JSON.parse(planText) as Plan;
  const env = JSON.parse(process.env[COMMAND_ENV] ?? '{}') as Record<string, string>;
  // Loaded here, so that a missing koffi is reported like any other failure.
  const [{ ensureEntry }, { restrictedToken }, { runInJob }] = await Promise.all([
    import('./acl.ts'),
    import('./token.ts'),
    import('./job.ts'),
  ]);
  const sids = entries.map((entry) => ensureEntry(entry, notes));
  return runInJob(restrictedToken(sids), argv, env);
}

launch(process.argv.slice(2)).then(
  (code) => process.exit(code),
  (error: unknown) => {
    writeSync(2, `dsh: the sandbox did not start: ${messageOf(error).split('\n')[0] ?? ''}\n`);
    process.exit(FAILED);
  },
);
