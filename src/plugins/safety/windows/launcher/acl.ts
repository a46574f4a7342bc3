// Each path of a plan gets an entry in its access list, for a made-up SID of its own. The entry stays, since
// Windows copies it to every file below, which is slow. It means nothing to a token that does not list the SID.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, toNamespacedPath } from 'node:path';
import koffi from 'koffi';
import { messageOf } from '../../../../util/errors.ts';
import type { Plan } from '../plan.ts';
import { sidOf } from './encoding.ts';
import { output, win32, type Pointer } from './win32.ts';

const [SE_FILE_OBJECT, DACL_SECURITY_INFORMATION] = [1, 4];
const [GRANT_ACCESS, DENY_ACCESS] = [1, 3];
const [SUB_CONTAINERS_AND_OBJECTS_INHERIT, INHERITED_ACE] = [0x3, 0x10];
const [ACL_HEADER_BYTES, ACE_HEADER_BYTES] = [8, 8];

export const ACCESS = {
  /** "Modify", which lacks the rights to change the list and to delete a child whatever the child's list says. */
  allow: { grfAccessMode: GRANT_ACCESS, grfAccessPermissions: 0x1301bf },
  /** Data, appending, attributes, deleting, the list and the owner. */
  deny: { grfAccessMode: DENY_ACCESS, grfAccessPermissions: 0xd0156 },
  all: { grfAccessMode: GRANT_ACCESS, grfAccessPermissions: 0x10000000 },
};

export const withEntry = (
  acl: Pointer,
  sid: Pointer,
  access: typeof ACCESS.all,
  grfInheritance = 0,
): Pointer =>
  output((slot) => win32.extendAcl(1, { ...access, grfInheritance, Trustee: { ptstrName: sid } }, acl, slot));

function hasOwnEntry(acl: Pointer, sid: Buffer): boolean {
  const size = koffi.decode(acl, 2, 'uint16') as number;
  const bytes = Buffer.from(koffi.decode(acl, 'uint8', size) as Uint8Array);
  for (
    let left = bytes.readUInt16LE(4), at = ACL_HEADER_BYTES;
    left > 0;
    left--, at += bytes.readUInt16LE(at + 2)
  ) {
    const trustee = bytes.subarray(at + ACE_HEADER_BYTES, at + ACE_HEADER_BYTES + sid.length);
    if (trustee.equals(sid) && !(bytes.readUInt8(at + 1) & INHERITED_ACE)) return true;
  }
  return false;
}

/** Gives the SID that puts the entry in force. */
export function ensureEntry({ path, effect }: Plan['entries'][number], notes: string): Buffer {
  const hash = createHash('sha256').update(`dsh ${effect} ${path.toLowerCase()}`).digest();
  const sid = sidOf(5, [21, ...[0, 4, 8, 12].map((at) => hash.readUInt32LE(at))]);
  const object = [toNamespacedPath(path), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, null, null];
  // If it is still there, the last launcher was stopped before the entry had reached every file.
  const unfinished = join(notes, `${hash.toString('hex', 0, 16)}.unfinished`);
  try {
    const acl = output((slot) => win32.readAcl(...object, slot, null, [null]));
    // Without a list everyone may write, and a new one that held only this entry would lock the user out.
    if (!acl || (hasOwnEntry(acl, sid) && !existsSync(unfinished))) return sid;
    mkdirSync(notes, { recursive: true });
    writeFileSync(unfinished, path);
    win32.writeAcl(...object, withEntry(acl, sid, ACCESS[effect], SUB_CONTAINERS_AND_OBJECTS_INHERIT), null);
    rmSync(unfinished, { force: true });
    return sid;
  } catch (error) {
    const message = `the access list of ${path} cannot be changed (${messageOf(error)}). It has to be your own`;
    throw new Error(message, { cause: error });
  }
}
