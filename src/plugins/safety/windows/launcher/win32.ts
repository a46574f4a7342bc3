// The Win32 functions that the launcher calls, each of which throws if it fails. Nothing is freed: it soon exits.
import koffi from 'koffi';

export type Pointer = bigint | Buffer | null;

koffi.struct('SID_AND_ATTRIBUTES', { Sid: 'void *', Attributes: 'uint32' });
koffi.struct('TOKEN_DEFAULT_DACL', { DefaultDacl: 'void *' });
koffi.struct('EXPLICIT_ACCESS_W', {
  grfAccessPermissions: 'uint32',
  grfAccessMode: 'int',
  grfInheritance: 'uint32',
  Trustee: koffi.struct({
    pMultipleTrustee: 'void *',
    MultipleTrusteeOperation: 'int',
    TrusteeForm: 'int',
    TrusteeType: 'int',
    ptstrName: 'void *',
  }),
});
koffi.struct('STARTUPINFOW', {
  cb: 'uint32',
  lpReserved: 'void *',
  lpDesktop: 'void *',
  lpTitle: 'void *',
  windowGeometry: koffi.array('uint32', 7),
  dwFlags: 'uint32',
  wShowWindow: 'uint16',
  cbReserved2: 'uint16',
  lpReserved2: 'void *',
  hStdInput: 'void *',
  hStdOutput: 'void *',
  hStdError: 'void *',
});
koffi.struct('PROCESS_INFORMATION', {
  hProcess: 'void *',
  hThread: 'void *',
  dwProcessId: 'uint32',
  dwThreadId: 'uint32',
});
koffi.struct('JOBOBJECT_EXTENDED_LIMIT_INFORMATION', {
  BasicLimitInformation: koffi.struct({
    timeLimits: koffi.array('int64', 2),
    LimitFlags: 'uint32',
    workingSetSizes: koffi.array('size_t', 2),
    ActiveProcessLimit: 'uint32',
    Affinity: 'size_t',
    PriorityClass: 'uint32',
    SchedulingClass: 'uint32',
  }),
  IoInfo: koffi.array('uint64', 6),
  memoryLimits: koffi.array('size_t', 4),
});

const kernel = koffi.load('kernel32.dll');
const security = koffi.load('advapi32.dll');
const lastError = kernel.func('uint32 __stdcall GetLastError()') as () => number;

/** How a function tells of failure: each gives the error code, or `undefined` for success. */
const FAILURES = {
  zero: (result: unknown) => (result ? undefined : lastError()),
  minusOne: (result: unknown) => (result === -1 ? lastError() : undefined),
  code: (result: unknown) => (result === 0 ? undefined : Number(result)),
};

function declare(library: typeof kernel, failure: keyof typeof FAILURES, prototype: string) {
  const call = library.func(prototype.replace(/\w+\(/, '__stdcall $&')) as (...args: unknown[]) => unknown;
  return (...args: unknown[]): unknown => {
    const result = call(...args);
    const code = FAILURES[failure](result);
    if (code !== undefined)
      throw new Error(`${/\w+(?=\()/.exec(prototype)?.[0] ?? ''} failed with error ${code}`);
    return result;
  };
}

export const win32 = {
  currentProcess: declare(kernel, 'zero', 'void *GetCurrentProcess()'),
  standardHandle: declare(kernel, 'zero', 'void *GetStdHandle(int)'),
  setHandleFlags: declare(kernel, 'zero', 'int SetHandleInformation(void *, uint32, uint32)'),
  createJob: declare(kernel, 'zero', 'void *CreateJobObjectW(void *, str16)'),
  setJobLimits: declare(
    kernel,
    'zero',
    'int SetInformationJobObject(void *, int, JOBOBJECT_EXTENDED_LIMIT_INFORMATION *, uint32)',
  ),
  assignToJob: declare(kernel, 'zero', 'int AssignProcessToJobObject(void *, void *)'),
  wait: declare(kernel, 'minusOne', 'int WaitForSingleObject(void *, uint32)'),
  exitCode: declare(kernel, 'zero', 'int GetExitCodeProcess(void *, _Out_ int *)'),
  openToken: declare(security, 'zero', 'int OpenProcessToken(void *, uint32, _Out_ void **)'),
  readToken: declare(
    security,
    'zero',
    'int GetTokenInformation(void *, int, void *, uint32, _Out_ uint32 *)',
  ),
  setDefaultAcl: declare(
    security,
    'zero',
    'int SetTokenInformation(void *, int, TOKEN_DEFAULT_DACL *, uint32)',
  ),
  restrictToken: declare(
    security,
    'zero',
    'int CreateRestrictedToken(void *, uint32, uint32, void *, uint32, void *, uint32, SID_AND_ATTRIBUTES *, _Out_ void **)',
  ),
  createProcess: declare(
    security,
    'zero',
    'int CreateProcessAsUserW(void *, str16, void *, void *, void *, int, uint32, void *, str16, STARTUPINFOW *, _Out_ PROCESS_INFORMATION *)',
  ),
  readAcl: declare(
    security,
    'code',
    'uint32 GetNamedSecurityInfoW(str16, int, uint32, void *, void *, _Out_ void **, void *, _Out_ void **)',
  ),
  writeAcl: declare(
    security,
    'code',
    'uint32 SetNamedSecurityInfoW(str16, int, uint32, void *, void *, void *, void *)',
  ),
  extendAcl: declare(
    security,
    'code',
    'uint32 SetEntriesInAclW(uint32, EXPLICIT_ACCESS_W *, void *, _Out_ void **)',
  ),
};

/** Gives what `call` stores through the output parameter that it is handed. */
export function output(call: (slot: unknown[]) => unknown): Pointer {
  const slot: Pointer[] = [null];
  call(slot);
  return slot[0] ?? null;
}
