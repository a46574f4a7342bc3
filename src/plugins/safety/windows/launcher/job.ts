// The launcher holds the only handle to a kill-on-close job, so all that it starts ends when it does. It ends with
// dsh in turn, since Node puts its children in such a job too.
import koffi from 'koffi';
import { commandLineOf, environmentBlockOf } from './encoding.ts';
import { win32, type Pointer } from './win32.ts';

const EXTENDED_LIMITS = 9;
const [DIE_ON_UNHANDLED_EXCEPTION, KILL_ON_JOB_CLOSE] = [0x400, 0x2000];
const STANDARD_HANDLES = [-10, -11, -12];
const [HANDLE_FLAG_INHERIT, STARTF_USESTDHANDLES, CREATE_UNICODE_ENVIRONMENT] = [0x1, 0x100, 0x400];
const INFINITE = 0xffffffff;

/** The launcher joins first, so that there is no moment at which the command is outside the job. */
function enterJob(): void {
  const job = win32.createJob(null, null);
  const limits = { BasicLimitInformation: { LimitFlags: KILL_ON_JOB_CLOSE | DIE_ON_UNHANDLED_EXCEPTION } };
  win32.setJobLimits(job, EXTENDED_LIMITS, limits, koffi.sizeof('JOBOBJECT_EXTENDED_LIMIT_INFORMATION'));
  win32.assignToJob(job, win32.currentProcess());
}

/** `argv` starts with an absolute path. The command shares the launcher's streams, folder and console. */
export function runInJob(token: Pointer, argv: readonly string[], env: Record<string, string>): number {
  enterJob();
  const handles = STANDARD_HANDLES.map((which) => win32.standardHandle(which));
  // Node has made them uninheritable.
  for (const handle of handles) win32.setHandleFlags(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  const [hStdInput, hStdOutput, hStdError] = handles;
  const startup = {
    cb: koffi.sizeof('STARTUPINFOW'),
    dwFlags: STARTF_USESTDHANDLES,
    hStdInput,
    hStdOutput,
    hStdError,
  };
  const started: { hProcess?: Pointer } = {};
  const commandLine = Buffer.from(`${commandLineOf(argv)}\0`, 'utf16le');
  const inheritsHandles = 1;
  win32.createProcess(
    ...[token, argv[0], commandLine, null, null, inheritsHandles],
    ...[CREATE_UNICODE_ENVIRONMENT, environmentBlockOf(env), null, startup, started],
  );
  win32.wait(started.hProcess, INFINITE);
  const code: [number] = [0];
  win32.exitCode(started.hProcess, code);
  return code[0];
}
