// A running dsh takes in nothing from the workspace, or from anywhere that the agent wrote, without the user's word.
import { isWithin } from '../../util/paths.ts';
import { realPath } from '../../util/real-path.ts';
import { askAbout } from '../ask.ts';
import type { ResolvedRow } from '../load.ts';
import { filesBehind, recordVerdict, unaccepted } from '../own-files.ts';
import type { Plan, Survey } from '../plan.ts';
import type { ProjectReview } from '../review.ts';
import type { Tree } from '../tree.ts';
import { isTrusted, recordTrust, writtenByAgent, type TrustItem } from '../trust.ts';

const fingerprint = (items: readonly TrustItem[]) => items.map(({ hash }) => hash).join();

export class Consent {
  readonly #tree: Tree;
  readonly #accepted: Map<string, string | undefined>;
  /** What the user last said no to, which is not asked again. */
  readonly #declined: { project?: string; own?: string };

  constructor(tree: Tree) {
    const { plan, mounts } = tree;
    this.#tree = tree;
    const running = filesBehind(
      plan.layers,
      mounts.map(({ resolved }) => resolved),
      plan,
    );
    this.#accepted = new Map(running.map(({ file, hash }) => [file, hash]));
    this.#declined = {
      project: plan.project ? undefined : fingerprint(plan.reviewed.items),
      own: fingerprint(tree.held),
    };
  }

  /** The workspace as it is now, or else as it was last trusted. */
  async project({ place, project }: Survey, signal?: AbortSignal): Promise<ProjectReview | undefined> {
    const { plan, options } = this.#tree;
    const { items, code, parts, unreadable } = project;
    if (fingerprint(items) === this.#declined.project && !isTrusted(place, items)) return plan.project;
    if (project.error) throw project.error; // It is reported, and there is nothing to ask.
    for (const path of unreadable.keys()) parts.set(path, plan.project?.parts.get(path));
    const running = new Set(plan.project?.items.map(({ hash }) => hash));
    const canRun = ({ file = '' }: TrustItem) => !code.get(file)?.error;
    const changed = items.filter(
      (item) => canRun(item) && !running.has(item.hash) && !isTrusted(place, [item]),
    );
    const doubtful = options.trust ? writtenByAgent(place, changed) : changed;
    if (doubtful.length === 0) return project;
    if (await this.#ask(doubtful, signal)) {
      recordTrust(
        place,
        items.filter((item) => doubtful.includes(item) || isTrusted(place, [item])),
      );
      return project;
    }
    this.#declined.project = fingerprint(items);
    return plan.project;
  }

  /** For what the user named, such as a `--patch` file or a plugin that is linked from the workspace. */
  async ownFiles(plan: Plan, rows: readonly ResolvedRow[], signal?: AbortSignal): Promise<boolean> {
    const { host } = plan;
    const changed = filesBehind(plan.layers, rows, plan).filter(
      ({ file, hash }) => this.#accepted.get(file) !== hash,
    );
    const items = unaccepted(
      host,
      changed.map((each) => ({ ...each, isDoubtful: isWithin(host.workspace, realPath(each.file)) })),
    );
    if (items.length > 0) {
      if (fingerprint(items) === this.#declined.own) return false;
      const isAccepted = await this.#ask(items, signal);
      recordVerdict(host, items, isAccepted);
      this.#declined.own = isAccepted ? undefined : fingerprint(items);
      if (!isAccepted) return false;
    }
    for (const { file, hash } of changed) this.#accepted.set(file, hash);
    return true;
  }

  #ask(items: readonly TrustItem[], signal?: AbortSignal): Promise<boolean> {
    return askAbout(this.#tree, 'Load these changes?', items, signal);
  }
}
