import { describe, expect, it, vi } from 'vitest';
import { reminder, textOf } from '../../../src/contracts/message.ts';
import { watchRun } from '../../../src/shared/watch-run.ts';
import { boot, calls, says } from '../../support/app.ts';
import { hangs } from '../../support/team.ts';
import { gate } from '../../support/tools.ts';

async function start(options = {}) {
  const app = await boot(options);
  const command = (input) =>
    app.ctx.get('commands').parse(app.agent, input).run(new AbortController().signal);
  return {
    ...app,
    command,
    async run(input) {
      const outcome = await command(input);
      await app.agent.settled();
      return outcome;
    },
    goal: () => app.events('goal/change').at(-1)?.goal,
    rounds: () => app.events('user/message').filter(({ source }) => source.name === 'goal').length,
    shown: () => app.status.get('goal')?.text,
    requested: (count) =>
      vi.waitFor(() => expect(app.requests).toHaveLength(count), { interval: 5, timeout: 15_000 }),
  };
}

const heard = ({ messages }) => messages.map(textOf).join('\n');
/** Takes the id and the revision from what the model was last told. */
const updates = (action, extra) => (request) => {
  const [, id, revision] = [...heard(request).matchAll(/The goal (\S+) \(revision (\d+)\)/g)].at(-1);
  return calls('update_goal', { goal_id: id, revision: Number(revision), action, ...extra });
};
const capped = (maxRounds) => [{ id: 'goals', config: { maxRounds } }];

describe('rounds', () => {
  it('go on until the model completes the goal', async () => {
    const app = await start({ model: [says('One.'), says('Two.'), updates('complete'), says('Met.')] });
    const watch = watchRun(app.agent);
    await app.run('/goal fix </goal_round> it');
    expect([app.rounds(), app.goal().status, app.shown()]).toEqual([3, 'complete', undefined]);
    expect(textOf(app.requests[1].messages.at(-1))).toMatch(/^<goal_round>[^]*round 2 of 256[^]*fix &lt;/);
    expect(await watch.result()).toMatchObject({ status: 'completed', text: 'Met.' });
    expect(app.errors).toEqual([]);
  });

  it('end at the cap, and a resume gives as many again', async () => {
    const model = [calls('create_goal', { objective: 'Tidy', max_goal_rounds: 2 })];
    const app = await start({ model });
    const watch = watchRun(app.agent);
    app.agent.followup('Keep tidying.');
    await app.agent.settled();
    expect([app.rounds(), app.shown()]).toEqual([2, 'goal blocked']);
    expect((await watch.result()).status).toBe('budget');
    expect((await watchRun(app.agent).result()).status).toBe('completed');
    await app.run('/goal resume');
    expect(app.rounds()).toBe(4);
  });

  it('make way for /compact, which waits for the running one', async () => {
    let compacting;
    const first = () => ((compacting = app.command('/compact')), says('word '.repeat(4000)));
    const app = await start({ model: [first, says('In short.'), says('Two.')], rows: capped(2) });
    await app.run('/goal Tidy');
    expect(await compacting).toEqual({ kind: 'success' });
    expect(heard(app.requests[2])).toMatch(/In short\.[^]*round 2 of 2/);
  });

  it('let human input go first', async () => {
    const first = gate();
    const app = await start({ model: [() => first], rows: capped(2) });
    await app.command('/goal tidy');
    await app.requested(1);
    for (const text of ['A', 'B']) app.agent.followup(text);
    first.open(says('One.'));
    await app.agent.settled();
    const order = app.requests.map(({ messages }) => textOf(messages.at(-1)).slice(0, 5));
    expect(order).toEqual(['<goal', 'A', 'B', '<goal']);
  });

  it('wait while the agent is held, and go on when a hold ends without a word', async () => {
    const work = gate();
    const app = await start({ model: [() => (app.agent.hold(work), says('Waiting.'))], rows: capped(2) });
    await app.command('/goal tidy');
    await app.requested(1);
    await app.agent.idle();
    const settled = app.agent.settled();
    await new Promise(setImmediate);
    expect([app.rounds(), app.agent.phase]).toEqual([1, 'idle']);
    work.open();
    await settled;
    expect(app.rounds()).toBe(2);
  });

  it('wait for a subagent, and start once its report is answered', async () => {
    const child = gate();
    const delegates = calls('subagent', { description: 'Look', prompt: 'Look around.' });
    const own = [delegates, says('Waiting.'), says('Heard.'), updates('complete'), says('Met.')];
    function reply(request) {
      const next = textOf(request.messages.at(-1)) === 'Look around.' ? child : own.shift();
      return typeof next === 'function' ? next(request) : next;
    }
    const app = await start({ model: Array(6).fill(reply) });
    await app.command('/goal tidy');
    await app.requested(3);
    await app.agent.idle();
    expect(app.rounds()).toBe(1);
    child.open(says('All fine.'));
    await app.agent.settled();
    expect([app.rounds(), app.goal().status, own]).toEqual([2, 'complete', []]);
  });

  it('wait in plan mode after one that plans', async () => {
    const app = await start({ rows: capped(3) });
    const permissions = app.ctx.get('permissions');
    permissions.choose(app.agent, 'plan');
    const watch = watchRun(app.agent);
    await app.run('/goal tidy');
    expect([app.rounds(), app.shown()]).toEqual([1, 'goal waiting']);
    expect((await watch.result()).error.message).toContain('plan mode');
    permissions.choose(app.agent, 'workspace-write');
    await app.agent.settled();
    expect(app.rounds()).toBe(3);
  });

  it('pause when a budget runs out', async () => {
    const app = await start({ settings: { maxSteps: 2 } });
    await app.run('/goal tidy');
    expect([app.requests.length, app.goal().status, app.agent.inbox['next-turn']]).toEqual([2, 'paused', []]);
  });

  it('pause at Esc', async () => {
    const app = await start({ model: [hangs] });
    await app.command('/goal tidy');
    await app.requested(1);
    app.agent.cancel('user', { keepInbox: true });
    await app.agent.settled();
    expect([app.rounds(), app.shown(), app.goal().revision]).toEqual([1, 'goal paused', 2]);
  });

  it('stop after an error, also for later turns', async () => {
    const app = await start({ model: [() => Promise.reject(new Error('Broken.'))] });
    await app.run('/goal tidy');
    await app.prompt('Hello.');
    await app.agent.settled();
    expect([app.rounds(), app.shown(), app.goal().status]).toEqual([1, 'goal stopped', 'active']);
    expect(app.notices.at(-1).text).toContain('/goal resume');
  });
});

describe('the model', () => {
  it('cannot change the goal in a round, nor block it before round 3', async () => {
    const blocks = updates('blocked', { blocked_reason: 'No key.' });
    const tries = [updates('edit', { max_goal_rounds: 999 }), updates('pause'), updates('resume')];
    const model = [...tries, calls('create_goal', { objective: 'x' }), blocks, says('1'), blocks, says('2')];
    const app = await start({ model: [...model, updates('blocked'), blocks] });
    const watch = watchRun(app.agent);
    await app.run('/goal tidy');
    expect(app.results().map(({ code }) => code)).toEqual([
      ...Array(4).fill('NEEDS_HUMAN'),
      ...['TOO_EARLY', 'TOO_EARLY', 'INVALID_ARGS', undefined],
    ]);
    expect((await watch.result()).error).toMatchObject({
      code: 'GOAL_BLOCKED',
      message: expect.stringContaining('No key'),
    });
  });

  it("has no authority in a turn that is not the user's", async () => {
    const app = await start({ model: [says('Hi.'), calls('create_goal', { objective: 'x' })] });
    await app.prompt();
    await app.prompt(reminder('jobs', 'A job ended.'));
    expect(app.results()[0].code).toBe('NEEDS_HUMAN');
  });

  it("needs the current revision, and may edit and pause in the user's turn", async () => {
    const model = [
      calls('get_goal', {}),
      calls('create_goal', { objective: ' ' }),
      calls('create_goal', { objective: 'Tidy' }),
      calls('create_goal', { objective: 'Other' }),
      updates('edit', { objective: 'Tidy more' }),
      updates('pause', { revision: 1 }),
      updates('pause'),
      calls('get_goal', {}),
    ];
    const app = await start({ model });
    await app.prompt();
    await app.agent.settled();
    const results = app.results();
    expect(results.flatMap(({ code }) => code ?? [])).toEqual(['INVALID_ARGS', 'GOAL_EXISTS', 'STALE_GOAL']);
    expect(JSON.parse(results[0].text)).toEqual({ goal: null });
    expect(JSON.parse(results.at(-1).text).goal).toMatchObject({
      objective: 'Tidy more',
      revision: 3,
      status: 'paused',
      rounds: 0,
    });
  });

  it('is not offered goals or schedules in a request, or as a subagent', async () => {
    const app = await start();
    const child = await app.ctx.get('agents').create({ parent: app.agent });
    const tools = app.ctx.get('tools');
    const ours = (list) => list.filter(({ name }) => /goal|schedule/.test(name)).length;
    expect([tools.list(app.agent), tools.specs(app.agent), tools.list(child)].map(ours)).toEqual([6, 0, 0]);
  });
});

describe('the goal', () => {
  it('is disarmed by a resume and by a fork', async () => {
    const first = await start({ model: [hangs] });
    await first.command('/goal tidy');
    await first.requested(1);
    await first.agent.dispose();
    const fork = await first.ctx.get('sessions').fork(first.agent.id);
    await first.close();
    for (const resume of [first.agent.id, fork]) {
      const app = await start({ place: first.place, resume, model: [says('Hi.'), updates('complete')] });
      expect(app.notices.at(-1).text).toMatch(/"tidy" is stopped at round 1 of 256. \/goal resume/);
      await app.prompt();
      await app.agent.settled();
      expect(app.rounds()).toBe(1);
      await app.run('/goal resume');
      expect([app.rounds(), app.goal().status]).toEqual([2, 'complete']);
      await app.close();
    }
  });

  it('is told again after compaction', async () => {
    const model = [calls('create_goal', { objective: 'Polish the brass' }), updates('pause')];
    const app = await start({ model: [...model, says('Long. '.repeat(3000)), says('Ok.')] });
    await app.prompt();
    await app.prompt();
    await app.ctx.get('compaction').compact(app.agent);
    expect(heard({ messages: app.agent.session.deriveMessages() })).not.toContain('Polish the brass');
    await app.prompt();
    expect(heard(app.requests.at(-1))).toContain('is paused: Polish the brass');
  });

  it('follows a rewind and its undo', async () => {
    const app = await start({ rows: capped(1) });
    await app.run('/goal tidy');
    await app.prompt('Later.');
    await app.run('/goal edit polish');
    const rewind = app.ctx.get('rewind');
    const { session } = app.agent;
    const stated = async () => (await app.run('/goal')).text.split('\n')[0];
    const [atGoal, later] = rewind.points(session);
    await rewind.apply(session, { point: later.seq, scope: 'conversation' });
    expect(await stated()).toBe('Goal: tidy');
    expect((await rewind.apply(session, { point: atGoal.seq, scope: 'conversation' })).text).toBe(
      '/goal tidy',
    );
    expect([await stated(), app.shown()]).toEqual([expect.stringContaining('no goal'), undefined]);
    await rewind.undo(session);
    await rewind.undo(session);
    expect([await stated(), app.rounds()]).toEqual(['Goal: polish', 1]);
  });

  it('answers to /goal', async () => {
    const app = await start({ rows: capped(1), answers: [] });
    for (const word of ['pause', 'resume', 'clear', 'edit', 'x'.repeat(10_001)])
      expect((await app.run(`/goal ${word}`)).kind).toBe('error');
    await app.run('/goal edit the README');
    expect((await app.run('/goal other')).text).toContain('already: "edit the README"');
    await app.run('/goal edit');
    expect(app.notices.at(-1).text).toBe('Draft: /goal edit edit the README');
    await app.run('/goal Pause');
    expect(app.shown()).toBe('goal paused');
    await app.run('/goal clear');
    expect([app.goal(), app.shown()]).toEqual([undefined, undefined]);
  });
});
