import { readFileSync, statSync } from 'node:fs';
import { ifExists } from '../../../util/errors.ts';

/**
 * The home folders on record whose credentials a command could read: the user's, which ssh uses whatever `HOME`
 * says, and for root that of the workspace's owner.
 */
export function homesOnRecord(workspace: string): string[] {
  const uid = process.getuid?.();
  if (uid === undefined) return [];
  const ids = [uid, ...(uid === 0 ? [statSync(workspace).uid] : [])].map(String);
  const accounts = (ifExists(() => readFileSync('/etc/passwd', 'utf8')) ?? '').split('\n');
  return accounts.flatMap((line) => {
    const [, , id = '', , , home = ''] = line.split(':');
    return ids.includes(id) && /^\/./.test(home) ? home : [];
  });
}
