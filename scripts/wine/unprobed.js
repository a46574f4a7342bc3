// Runs dsh's tree on the Windows backend without its probe, which rightly fails under Wine. Prints what happened.
import { textOf } from '../../src/contracts/message.ts';
import { boot } from '../../src/boot/boot.ts';
import { backendFor } from '../../src/plugins/safety/windows/backend.ts';

const write = (path) => ({ calls: [{ name: 'write', args: { file_path: path, content: 'a note' } }] });
const script = [write('src/note.txt'), write('.DSH/config.yml')];
const plugins = [{ id: 'scripted', name: 'dsh:models/scripted', config: { script } }];
const overrides = { model: 'scripted/test', allow: ['partial-sandbox'], plugins };
const { ctx } = await boot({ profile: 'base', cwd: process.cwd(), env: process.env, overrides });
ctx.get('sandbox').registerBackend({ ...backendFor(ctx.get('host')), rank: 1, probe: async () => [] });

const agent = await ctx.get('agents').create();
agent.followup('Go.');
await agent.idle();
const results = [...agent.session.events()]
  .filter(({ type }) => type === 'tool/result')
  .map(({ data }) => textOf(data.message));

let output = '';
const argv = [
  process.execPath,
  '-p',
  `[fs.readFileSync('src/note.txt'), process.env.SOME_API_KEY, os.tmpdir()].join()`,
];
const { exited } = await ctx
  .get('shell')
  .start({ agent, grants: [] }, { script: '', argv, onOutput: (bytes) => (output += bytes) });
console.log(JSON.stringify({ exit: await exited, output, results }));
await ctx.fiber.dispose();
