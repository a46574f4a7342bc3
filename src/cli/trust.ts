// `dsh trust`
import { realpathSync } from 'node:fs';
import { heldBack, recordVerdict } from '../boot/own-files.ts';
import { placeOf, survey } from '../boot/plan.ts';
import { isTrusted, recordTrust, revokeTrust } from '../boot/trust.ts';
import { UsageError } from '../util/errors.ts';
import { printOutput } from '../util/output.ts';
import { hasTerminal } from './launch.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';
import { askTrust, listItems } from './trust-prompt.ts';

async function decide(options: SharedOptions & { revoke?: boolean; yes?: boolean }): Promise<string> {
  const bootOptions = bootOptionsOf(options, 'tui');
  if (options.revoke) {
    revokeTrust(placeOf(bootOptions));
    return 'This folder is no longer trusted.';
  }
  const { place, project } = await survey(bootOptions);
  const held = heldBack({ ...place, workspace: realpathSync(bootOptions.cwd) });
  const items = [...project.items, ...held];
  if (items.length === 0) return 'This folder has no config, plugin or variable that needs trust.';
  if (held.length === 0 && isTrusted(place, items)) return `Already trusted:\n${listItems(items)}`;
  if (!options.yes && !hasTerminal())
    throw new UsageError('NO_TERMINAL', `Pass --yes to trust these without a terminal:\n${listItems(items)}`);
  if (!options.yes && !(await askTrust(items))) return 'Not trusted.';
  recordTrust(place, project.items);
  recordVerdict(place, held, true);
  return `Trusted, until they change:\n${listItems(items)}`;
}

export const trust = async (_: string[], options: SharedOptions): Promise<void> =>
  printOutput(await decide(options));
