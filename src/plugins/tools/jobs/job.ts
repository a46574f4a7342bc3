import { isLive, type Job, type JobStatus, type JobWork } from '../../../contracts/jobs.ts';
import { messageOf } from '../../../util/errors.ts';

type About = Pick<Job, 'id' | 'label' | 'isQuiet' | 'mode'>;

/** `announce` is for a job that ends by itself while nobody waits for it. It gives a way to take that back. */
export function track(about: About, work: JobWork, announce: (job: Job) => (() => void) | undefined): Job {
  const waiters = new Set<() => void>();
  let withdraw: (() => void) | undefined;

  const job = {
    ...about,
    startedAt: Date.now(),
    status: 'running' as JobStatus,
    detail: undefined as string | undefined,
    read(): string {
      withdraw?.();
      withdraw = undefined;
      return work.read();
    },
    peek: () => work.peek?.() ?? '',
    async wait(timeoutMs: number, signal?: AbortSignal): Promise<void> {
      if (!isLive(job) || signal?.aborted) return;
      await new Promise<void>((resolve) => {
        const done = () => {
          clearTimeout(timer);
          signal?.removeEventListener('abort', done);
          waiters.delete(done);
          resolve();
        };
        const timer = setTimeout(done, timeoutMs);
        signal?.addEventListener('abort', done);
        waiters.add(done);
      });
    },
    kill(reason?: string): void {
      if (job.status !== 'running') return;
      job.status = 'stopping';
      job.detail = reason;
      work.stop();
    },
  };

  void work.done
    .catch((error: unknown) => ({ failed: true, detail: messageOf(error) }))
    .then(({ failed, detail }) => {
      job.status = job.status === 'stopping' ? 'killed' : failed ? 'failed' : 'completed';
      job.detail ??= detail;
      if (job.status !== 'killed' && waiters.size === 0) withdraw = announce(job);
      for (const done of waiters) done();
    });
  return job;
}
