import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { logsOf, makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { says } from '../support/script.ts';

test("a stranger's surface runs without a terminal, and has stdout to itself", async () => {
  const place = makePlace({
    homeFiles: {
      '.dsh/profiles/shout.yml': 'plugins: [{ id: surface, name: ./shout.js }]',
      '.dsh/profiles/shout.js': `console.log('loading');
        import { unattended } from 'dsh';
        const shout = (ctx) => ctx.provide('surface', {
          async run({ prompt }) {
            const agent = await ctx.agents.create();
            agent.followup(prompt);
            await agent.settled();
            console.log(agent.session.last('assistant/message').data.message.content[0].text.toUpperCase());
            return 7;
          },
        });
        export default (ctx) => {
          ctx.provide('interact', unattended(console.error));
          ctx.plugin({ name: 'shout', inject: ['agents'], apply: shout });
        };`,
    },
  });
  const { env } = await serveModel([says('Hello.')]);
  expect(await runDsh(place, ['--profile', 'shout', 'greet me'], { env })).toMatchObject({
    code: 7,
    stdout: 'HELLO.\n',
    stderr: 'loading\n',
  });
});

test.each([
  [['-c', '--fork'], 'needs a terminal'],
  [['--profile', 'tui', '-p', 'x'], 'needs a terminal'],
  [['--profile', 'sdk', 'a task'], 'as JSON-RPC on stdin'],
  [['--profile', 'acp'], 'run "dsh acp"'],
])('%j is refused, and stores no session', async (args, reason) => {
  const place = makePlace();
  const { env } = await serveModel([]);
  await runDsh(place, ['-p', 'first'], { env });
  const { code, stdout, stderr } = await runDsh(place, args, { env });
  expect([code, stdout, stderr, logsOf(place).length]).toEqual([2, '', expect.stringContaining(reason), 1]);
});
