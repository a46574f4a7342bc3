import * as v from 'valibot';
import type { ListItem } from '../../../contracts/card.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';

const STATES = { pending: 'pending', in_progress: 'active', completed: 'done' } as const;

const Todo = v.object({ content: v.string(), status: v.picklist(['pending', 'in_progress', 'completed']) });
type Todo = v.InferOutput<typeof Todo>;

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    'todo/write': { todos: readonly Todo[] };
  }
}

function tidy(todos: readonly Todo[]): Todo[] {
  const seen = new Set<string>();
  return todos.map((todo, index) => {
    const content = todo.content.trim();
    if (content === '') throw new DshError('INVALID_ARGS', `Todo ${index + 1} has no content.`);
    if (seen.has(content)) throw new DshError('INVALID_ARGS', `The todo "${content}" is listed twice.`);
    seen.add(content);
    return { content, status: todo.status };
  });
}

const count = (todos: readonly Todo[], status: Todo['status']) =>
  todos.filter((todo) => todo.status === status).length;

const itemOf = ({ content, status }: Todo): ListItem => ({ text: content, state: STATES[status] });

export default definePlugin({
  name: 'todo',
  inject: ['tools'],
  apply(ctx) {
    ctx.tools.register({
      name: 'todo_write',
      description:
        'Replace the whole task list that the user sees. Use it for work of three or more steps, and keep it current.',
      parameters: v.object({ todos: v.array(Todo) }),
      readOnly: true,
      execute(args, { agent }) {
        const todos = tidy(args.todos);
        agent.session.append('todo/write', { todos });
        return { todos };
      },
      render: ({ todos }) =>
        `Updated todo list: ${count(todos, 'pending')} pending, ${count(todos, 'in_progress')} in progress, ${count(todos, 'completed')} completed.`,
      presentCall: () => ({ verb: 'Update', subject: 'the todo list' }),
      presentResult: ({ todos }) => ({
        verb: 'Updated',
        detail: `${count(todos, 'completed')}/${todos.length} done`,
        body: { kind: 'list', pinned: 'Todo', items: todos.map(itemOf) },
      }),
    });
  },
});
