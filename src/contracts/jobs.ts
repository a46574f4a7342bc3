// Work that goes on while the agent does something else.
import type { Agent } from './agent.ts';
import type { SandboxMode } from './sandbox.ts';

export type JobStatus = 'running' | 'stopping' | 'completed' | 'killed' | 'failed';

export interface JobOutcome {
  failed: boolean;
  /** Such as "exit code: 1". */
  detail?: string;
}

export interface JobWork {
  /** Settles when the work has ended, also after `stop`. */
  done: Promise<JobOutcome>;
  /** The output since the last call, short enough to be a tool's result. */
  read(): string;
  /** The end of its output for a person, whatever has been read. */
  peek?(): string;
  stop(): void;
}

export interface Job {
  /** `<kind>-N` */
  readonly id: string;
  readonly label: string;
  /** The work shows itself to the user, and tells the agent of its own end. */
  readonly isQuiet?: boolean;
  /** The mode that its processes run under. It is killed when its agent's becomes narrower. */
  readonly mode?: SandboxMode;
  readonly startedAt: number;
  readonly status: JobStatus;
  readonly detail?: string;
  /** The unread output. An agent that has read an ended job is not told that it ended. */
  read(): string;
  /** The end of its output. It leaves the agent's unread output as it is. */
  peek(): string;
  /** Resolves when the job ends, the time is up or the signal aborts. */
  wait(timeoutMs: number, signal?: AbortSignal): Promise<void>;
  /** A `reason` becomes its `detail`. */
  kill(reason?: string): void;
}

export interface Jobs {
  /** Throws `TOO_MANY_JOBS`, before `begin` is called. A job dies with its agent. */
  start(
    agent: Agent,
    about: { kind: string } & Pick<Job, 'label' | 'isQuiet' | 'mode'>,
    begin: () => Promise<JobWork>,
  ): Promise<Job>;
  list(agent: Agent): Job[];
  /** Throws `UNKNOWN_JOB`. */
  get(agent: Agent, id: string): Job;
}

export const isLive = ({ status }: Job): boolean => status === 'running' || status === 'stopping';

export const describeStatus = ({ status, detail }: Job): string => (detail ? `${status}, ${detail}` : status);

declare module '../kernel/declarations.ts' {
  interface Services {
    jobs: Jobs;
  }
  interface SerialEvents {
    /** The user wants to wait no longer. A call that can go on as a job starts one, and gives it. */
    'jobs/detach'(agent: Agent): Promise<Job | undefined>;
  }
}
