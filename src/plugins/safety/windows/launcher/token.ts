// Windows checks each write of a write-restricted token twice: against the user, and against the restricting SIDs.
import koffi from 'koffi';
import { ACCESS, withEntry } from './acl.ts';
import { sidOf } from './encoding.ts';
import { output, win32, type Pointer } from './win32.ts';

/** To assign, duplicate and query it, and to adjust its defaults. */
const TOKEN_RIGHTS = 0x1 | 0x2 | 0x8 | 0x80;
const [DISABLE_MAX_PRIVILEGE, LUA_TOKEN, WRITE_RESTRICTED] = [0x1, 0x4, 0x8];
const [TOKEN_DEFAULT_DACL, TOKEN_LOGON_SID] = [6, 28];
const POINTER_BYTES = koffi.sizeof('void *');
const EVERYONE = sidOf(1, [0]);
/** An access list is at most 64 KiB. */
const INFORMATION_BYTES = 65 * 1024;

/** The pointer at `offset` in one of a token's records. It points into the record, which is never freed. */
function pointerIn(token: Pointer, record: number, offset: number): Pointer {
  const memory = koffi.alloc('uint8', INFORMATION_BYTES) as Pointer;
  win32.readToken(token, record, memory, INFORMATION_BYTES, [0]);
  return koffi.decode(memory, offset, 'void *') as Pointer;
}

export function restrictedToken(pathSids: readonly Buffer[]): Pointer {
  const own = output((slot) => win32.openToken(win32.currentProcess(), TOKEN_RIGHTS, slot));
  const logon = pointerIn(own, TOKEN_LOGON_SID, POINTER_BYTES);
  // Without the first two, system libraries fail as they load.
  const sids = [logon, EVERYONE, ...pathSids].map((Sid) => ({ Sid, Attributes: 0 }));
  const flags = DISABLE_MAX_PRIVILEGE | LUA_TOKEN | WRITE_RESTRICTED;
  const token = output((slot) => win32.restrictToken(own, flags, 0, null, 0, null, sids.length, sids, slot));
  // The pipes and processes that a command creates get this list, and it has to be able to use them.
  const DefaultDacl = withEntry(pointerIn(token, TOKEN_DEFAULT_DACL, 0), logon, ACCESS.all);
  win32.setDefaultAcl(token, TOKEN_DEFAULT_DACL, { DefaultDacl }, POINTER_BYTES);
  return token;
}
