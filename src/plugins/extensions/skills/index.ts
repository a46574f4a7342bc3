// Skills: the model is told their names, and reads one when it needs it or when the user names it.
import { join, parse } from 'node:path';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { usageOf, type LibraryFile, type Shelf } from '../../../contracts/library.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { existsIn } from '../../../util/files.ts';
import { expandPath } from '../../../util/real-path.ts';

/** `<name>/SKILL.md` or `<name>.md`, in any letter case. */
const findSkills: Shelf['find'] = (root, list) =>
  list(root).flatMap((entry) => {
    const path = join(root, entry.name);
    if (/\.md$/i.test(entry.name))
      return /^(?:readme|license|changelog)\./i.test(entry.name)
        ? []
        : { path, name: parse(entry.name).name };
    if (entry.isFile()) return [];
    const file = existsIn(path, 'SKILL.md')
      ? 'SKILL.md'
      : list(path).find(({ name }) => /^skill\.md$/i.test(name))?.name;
    return file ? { path: join(path, file), name: entry.name } : [];
  });

const isForModel = ({ fields }: LibraryFile) => String(fields['disable-model-invocation']) !== 'true';
const isForUser = ({ fields }: LibraryFile) => String(fields['user-invocable']) !== 'false';

export default definePlugin({
  name: 'skills',
  inject: ['host', 'library', 'tools', 'systemPrompt', 'commands'],
  Config: v.strictObject({ folders: v.optional(v.array(v.string()), []) }),
  apply(ctx, { folders }) {
    const skillsOf = ctx.library.open({
      own: 'skills',
      shared: ['.agents/skills', '.claude/skills', '.codex/skills'],
      extra: folders.map((folder) => expandPath(folder, ctx.host.workspace)),
      find: findSkills,
      namesItself: true,
    });
    const forModel = (agent: Agent) => [...skillsOf(agent).values()].filter(isForModel);
    const forUser = (agent: Agent) => [...skillsOf(agent).values()].filter(isForUser);

    ctx.tools.register({
      name: 'skill',
      description: 'Load the instructions of a skill from <available_skills>.',
      parameters: v.object({ name: v.string() }),
      isConcurrencySafe: () => true,
      escalation: ({ name }) => ({ grants: [], target: name }),
      execute: async ({ name }, { agent }) => (await import('./content.ts')).loadSkill(forModel(agent), name),
      presentCall: ({ name }) => ({ verb: 'Loaded skill', subject: name }),
    });
    ctx.systemPrompt.fact({
      name: 'skills',
      text: (agent) =>
        skillsOf(agent).size > 0 && ctx.tools.spec(agent, 'skill')
          ? import('./content.ts').then(({ catalogueOf }) => catalogueOf(forModel(agent)))
          : undefined,
    });
    ctx.commands.discover('skill', (agent) =>
      forUser(agent).map((skill) => ({
        name: skill.name,
        description: skill.description,
        usage: usageOf(skill),
        unlogged: true,
        run: ({ args }) => agent.followup(`/${skill.name} ${args}`.trim()),
      })),
    );
    ctx.on('agent/pre-step', async ({ agent }, next) => {
      const entry = await next();
      if (entry.rejected !== undefined || entry.messages.length === 0 || skillsOf(agent).size === 0)
        return entry;
      const { namedIn } = await import('./content.ts');
      return {
        messages: entry.messages.flatMap((message) => [message, ...namedIn(message, forUser(agent))]),
      };
    });
  },
});
