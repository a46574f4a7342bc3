import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { DONE, TASK, runToExit } from '../kit/conversation.js';
import { median } from '../kit/figures.js';
import { command, turnThrough, turns } from '../kit/interfaces.js';
import { rssMegabytes } from '../kit/processes.js';
import { times } from '../kit/samples.js';
import { ON_THE_CLOCK, configure, fileAt, memoryStep, putTree, step } from '../kit/setup.js';

const ANSWER = 'My part is done.';
const CROWD = 100;
const MESSAGES = 50;

const answerChildren = (stage) => void (stage.side = () => ({ text: ANSWER }));
const delegate = (run_in_background) =>
  step('subagent', { description: 'Work', prompt: 'Do your part.', run_in_background }, ANSWER);

function workflow(agents) {
  const script = `return (await pipeline([...Array(${agents}).keys()], (n) => agent('Part ' + n))).filter(Boolean).length + ' answers'`;
  return step('workflow', { script, meta: { name: 'many', description: '' } }, `${agents} answers`);
}

function readsInScript(files) {
  const code = `let lines = 0;
    for (const file_path of ${JSON.stringify(times(files, fileAt))}) lines += (await tools.read({ file_path })).lines.length;
    return lines + ' lines';`;
  return step('run_code', { code, description: 'Count' }, `${30 * files} lines`);
}

export default {
  subagents: {
    size: 5,
    unit: 'children',
    prepare: answerChildren,
    ways: turns((_, size) => ({ steps: times(size, () => delegate(false)) })),
  },
  forks: {
    size: 3,
    unit: 'children',
    prepare: answerChildren,
    ways: turns((_, size) => ({
      steps: times(size, () =>
        step(
          'subagent_fork',
          { description: 'Work', prompt: 'Do your part.', run_in_background: false },
          ANSWER,
        ),
      ),
    })),
  },
  workflow: {
    size: 20,
    unit: 'agents',
    prepare: answerChildren,
    ways: turns((_, size) => ({ steps: [workflow(size)] })),
  },
  'code-mode': {
    size: 50,
    unit: 'calls',
    prepare: (stage, size) => (putTree(stage, size), configure(stage, { toolMode: 'code' })),
    ways: turns((_, size) => ({ steps: [readsInScript(size)] })),
  },

  async 'child-start'(stage) {
    const [starts, bare] = [[], []];
    let parent;
    stage.side = ({ receivedAt }) => (starts.push(receivedAt - parent.repliedAt), { text: ANSWER });
    async function onRequest(request) {
      parent = request;
      bare.push((await command(stage, ['-e', '0'], '', { command: [process.execPath] })).wallMs);
    }
    await turnThrough('-p', stage, { steps: times(21, () => delegate(false)), onRequest });
    return [
      [
        "From a call to the child's request, against node -e 0, ms",
        median(starts),
        median(bare),
        ON_THE_CLOCK,
      ],
    ];
  },

  async messages(stage) {
    let child, previous;
    const waits = [];
    const script = [
      () => delegate(true),
      () => step('find_tools', { query: 'send_message' }),
      ...times(MESSAGES, () => () => step('send_message', { subagent_id: child, message: 'Go on.' })),
      () => step('list_agents', {}),
      () => step('interrupt_agent', { agent_id: child }),
    ];
    stage.script = (request) => {
      const result = request.toolResults.at(-1) ?? '';
      assert.doesNotMatch(result, /^Error/);
      child ??= /^started subagent (\S+)/.exec(result)?.[1];
      if (waits.length <= script.length) waits.push(request.receivedAt - previous?.repliedAt);
      previous = request;
      const next = script[waits.length - 1];
      return next ? { toolCalls: [next().call] } : { text: DONE };
    };
    // The child is at work until it is interrupted.
    stage.side = async () => {
      while (waits.length <= script.length) await sleep(50, undefined, { ref: false });
      return { text: ANSWER };
    };
    await runToExit(stage, ['-p', TASK], DONE);
    return [
      [`A step that messages a child, median of ${MESSAGES}, ms`, median(waits.slice(3, -2))],
      ['One that lists the children, ms', waits.at(-2)],
      ['One that interrupts a child, ms', waits.at(-1)],
    ];
  },

  async crowd(stage) {
    let pid, before, added;
    stage.script = () => {
      if (before) return { text: DONE };
      before = rssMegabytes(pid);
      return { toolCalls: times(CROWD, () => delegate(true).call) };
    };
    stage.side = async () => {
      if (stage.sideRequests === CROWD) added = rssMegabytes(pid) - before;
      while (added === undefined) await sleep(50, undefined, { ref: false });
      return { text: ANSWER };
    };
    await runToExit(stage, ['-p', TASK], DONE, { onSpawn: (spawned) => (pid = spawned) });
    return [[`Memory that ${CROWD} children at once add, MB`, added, 100]];
  },

  async 'workflow-memory'(stage) {
    const [memory, held] = [memoryStep(stage), []];
    // Every 200th child measures, from the middle of the workflow.
    stage.side = ({ toolResults: [result], userTexts }) => {
      if (result) held.push(JSON.parse(result).heldMb);
      return !result && userTexts.some((text) => /Part [13579]99\b/.test(text))
        ? { toolCalls: [memory.call] }
        : { text: ANSWER };
    };
    await turnThrough('-p', stage, { steps: [workflow(1000)] });
    assert.equal(held.length, 5);
    return [['Memory held by agent 1,000 beyond that by agent 200, MB', held[4] - held[0], 2]];
  },

  async 'script-bytes'(stage) {
    putTree(stage, 50);
    const bytesOf = async (steps) =>
      (await turnThrough('-p', stage, { steps })).requests.reduce((sum, { bytes }) => sum + bytes, 0);
    const direct = await bytesOf(times(50, (n) => step('read', { file_path: fileAt(n) }, `value${n}`)));
    configure(stage, { toolMode: 'code' });
    return [
      [
        'Bytes sent for 50 reads in a script, % of one by one',
        (100 * (await bytesOf([readsInScript(50)]))) / direct,
        10,
      ],
    ];
  },
};
