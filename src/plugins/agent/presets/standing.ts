// A preset is mounted once, in a scope of its own, and its agents join that scope.
import type { AgentPreset, AgentPresets, PresetMembership } from '../../../contracts/agent-presets.ts';
import type { RowList } from '../../../contracts/loader.ts';
import { Scope, type Context, type Fiber } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { UsageError } from '../../../util/errors.ts';
import { suggest } from '../../../util/suggest.ts';
import { Catalog, type Entry } from './catalog.ts';
import type { Definition } from './definition.ts';
import { useModel } from './model.ts';
import { limitTools } from './tool-lists.ts';

interface Standing {
  version: string;
  scope: Scope;
  fiber: Fiber;
  members: number;
}

const summaryOf = ({ name, description, model, readOnly, file }: Definition) => ({
  name,
  description,
  model,
  readOnly,
  file,
});

async function setUp(ctx: Context, { name, persona, tools }: Definition, rows?: RowList): Promise<void> {
  // Ahead of the check that the agent has a model that works.
  ctx.on('agent/session-start', (agent, how) => (how === 'new' ? useModel(ctx, agent) : undefined), {
    prepend: true,
  });
  await ctx.plugin({
    name: 'preset-settings',
    inject: ['tools', 'systemPrompt'],
    async apply(own) {
      await limitTools(own, name, tools);
      if (persona) own.systemPrompt.section({ name: 'persona', order: 0, text: persona, literal: true });
    },
  });
  await rows?.mount(ctx.sealed());
}

export class StandingPresets implements AgentPresets {
  readonly #ctx: Context;
  readonly #catalog: Catalog;
  readonly #current = new Map<string, Standing>();
  readonly #reported = new WeakSet<Entry>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#catalog = new Catalog(ctx);
  }

  async list(): Promise<AgentPreset[]> {
    const presets: AgentPreset[] = [];
    for (const entry of (await this.#catalog.entries()).values()) {
      if (!('error' in entry)) presets.push(summaryOf(entry));
      else if (!this.#reported.has(entry)) {
        this.#reported.add(entry);
        warnUser(this.#ctx, `Skipped the agent preset ${entry.error.message}`);
      }
    }
    return presets.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async join(wanted: string): Promise<PresetMembership> {
    const definition = await this.#find(wanted);
    const { name, file, plugins } = definition;
    const { loader } = this.#ctx;
    const rows = plugins?.length
      ? await (file ? loader.rowsIn(file) : loader.rows(plugins, `preset ${name}`))
      : undefined;
    const version = JSON.stringify([definition, rows?.version]);
    const earlier = this.#current.get(name);
    const standing = earlier?.version === version ? earlier : this.#mount(definition, version, rows);
    this.#current.set(name, standing);
    standing.members++;
    const leave = () => {
      standing.members--;
      return this.#retire(name, standing);
    };
    try {
      if (earlier) await this.#retire(name, earlier);
      await standing.fiber;
    } catch (error) {
      if (this.#current.get(name) === standing) this.#current.delete(name);
      await leave();
      throw error;
    }
    let left: Promise<void> | undefined;
    return { preset: summaryOf(definition), scope: standing.scope, leave: () => (left ??= leave()) };
  }

  async #find(name: string): Promise<Definition> {
    const entries = await this.#catalog.entries();
    const entry = entries.get(name.toLowerCase());
    if (entry && 'error' in entry) throw entry.error;
    if (entry) return entry;
    // A file that cannot be read may be the one that has this name inside.
    await this.list();
    const known = [...entries.values()].map((each) => each.name).sort();
    throw new UsageError('NO_PRESET', `There is no agent preset "${name}". ${suggest(name, known)}`);
  }

  #mount(definition: Definition, version: string, rows?: RowList): Standing {
    const name = `preset ${definition.name}`;
    const scope = new Scope(name, this.#ctx.scope);
    const fiber = this.#ctx
      .within(scope)
      .plugin((own: Context) => setUp(own, definition, rows), {}, { name });
    return { version, scope, fiber, members: 0 };
  }

  async #retire(name: string, standing: Standing): Promise<void> {
    if (standing.members === 0 && this.#current.get(name) !== standing) await standing.fiber.dispose();
  }
}
