// Presets, resuming, forking and drafts, on a real pseudo-terminal.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { diffCard, storeSession } from '../support/history.ts';
import { testWithSqlite } from '../support/needs.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS } from '../support/terminal.ts';

const without = (place, ...ids) =>
  writeFiles(place.home, {
    'config.yml': JSON.stringify({ plugins: ids.map((id) => ({ id, disabled: true })) }),
  });

test('/rename takes the keys at once, and a cancelled /model says that nothing changed', async () => {
  const dsh = await startTerminal([]);
  await dsh.send('/rename');
  await dsh.sees('New title');
  await dsh.send('Coupons');
  await dsh.sees('Renamed to "Coupons".');
  await dsh.send('/model');
  await dsh.sees('Tab effort');
  dsh.type(KEYS.escape);
  await dsh.sees('The model is unchanged.');
});

test('/resume tells a fork from its original', async () => {
  const place = makePlace();
  const { id } = await storeSession(place, 'Fix the cart');
  const dsh = await startTerminal([], { place, args: ['resume', id, '--fork'] });
  await dsh.turn('More');
  await dsh.send('/new');
  await dsh.sees('New session');
  await dsh.send('/resume');
  await dsh.sees(new RegExp(`Fork of +${id}`));
});

test('nothing that was typed in a session is left in dsh’s folder once it is deleted', async () => {
  const place = makePlace();
  const dsh = await startTerminal([says('Noted.')], { place });
  await dsh.turn('zebra one');
  // Outside the workspace, whose names a checkpoint may list.
  await dsh.send('/export ../zebra.md');
  await dsh.sees('Exported to');
  await dsh.send('/new');
  await dsh.sees('New session');
  expect(await runDsh(place, ['sessions', 'delete', 'zebra one'])).toMatchObject({ code: 0 });
  const files = readdirSync(place.home, { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  expect(paths.filter((path) => /zebra[ .]/.test(readFileSync(path, 'latin1')))).toEqual([]);
});

describe('permissions', () => {
  test('Shift+Tab cycles without touching the draft, and plan blocks a write until /plan off', async () => {
    const write = calls('write', { file_path: 'new.txt', content: 'new' });
    const dsh = await startTerminal([write, says('Refused.'), write, says('Written.')], { columns: 60 });
    dsh.type('Write it');
    for (const preset of ['plan', 'read-only', 'workspace-write', 'plan']) {
      dsh.type(KEYS.shiftTab);
      await dsh.status(` ${preset} `);
    }
    await dsh.box('Write it');
    await dsh.turn(', please now');
    expect(existsSync(join(dsh.place.workspace, 'new.txt'))).toBe(false);
    await dsh.send('/plan off');
    await dsh.status('workspace-write');
    await dsh.turn('Again');
    expect(readFileSync(join(dsh.place.workspace, 'new.txt'), 'utf8')).toBe('new');
  });

  test('/permissions removes a saved rule, and asks before it turns the sandbox off', async () => {
    const dsh = await startTerminal([
      calls('bash', { command: 'echo hi', grants: ['network'], justification: 'Why not.' }),
    ]);
    await dsh.send('Go');
    await dsh.sees('until removed with /permissions');
    dsh.type(`${KEYS.up}a`);
    await dsh.sees(/To remove it: \/permissions[^]*Done in/);
    await dsh.send('/permissions');
    await dsh.sees(/▸ workspace-write +preset, in force[^]*network\(echo.*saved rule[^]*Sandbox: /);
    dsh.type(KEYS.down + KEYS.down);
    await dsh.sees('x remove');
    dsh.type('x');
    await dsh.sees(/Removed the rule network[^]*Permissions · \d of 4/);
    dsh.type(KEYS.down.repeat(3) + KEYS.enter);
    await dsh.sees('Turn the sandbox off?');
    await dsh.status('workspace-write');
    dsh.type(`${KEYS.up}y`);
    await dsh.status('danger-full-access');
  });
});

describe('the resume picker', () => {
  async function twoSessions(options) {
    const place = makePlace(options);
    const cart = await storeSession(place, 'Fix the cart', {
      reply: 'The discount was wrong.',
      cards: [diffCard('src/total.js')],
    });
    await storeSession(place, 'Write docs');
    return { place, cart };
  }

  testWithSqlite('finds messages and paths, renames, and warns that the branch differs', async () => {
    const { place } = await twoSessions({ git: true });
    place.git('switch', '--quiet', '--create', 'other');
    const dsh = await startTerminal([says('Back.')], { place, columns: 60 });
    await dsh.sees('Last here: "Write docs", just now (/resume)');
    await dsh.send('/resume');
    await dsh.sees('1 of 2');
    dsh.type('disc total');
    await dsh.sees(
      /1 of 1[^]*▸ Fix the cart .*main[^]*Last +The discount was wrong\.\n +Files +src\/total\.js/,
    );
    expect(dsh.output()).toMatch(/\x1b\[4m(\x1b\[\d+m)*disc/);
    dsh.type(KEYS.ctrl('r'));
    await dsh.sees('New title:');
    await dsh.send('Coupons');
    await dsh.sees('▸ Coupons');
    dsh.type(KEYS.enter);
    await dsh.sees(/Resumed[^]*Done in[^]*! This session last ran on the branch main/);
    await dsh.turn('More');
    expect(dsh.said(0)).toContain('Fix the cart');
  });

  test('searches titles where there is no index', async () => {
    const { place } = await twoSessions();
    without(place, 'session-search');
    const dsh = await startTerminal([], { place, args: ['resume'] });
    await dsh.sees('Only titles are searched');
    await dsh.send('CART');
    await dsh.sees('The discount was wrong.');
  });

  test.each([[[]], [['--fork']]])(
    '%j continues a session of another project in its folder',
    async (flags) => {
      const { place, cart } = await twoSessions({ files: { 'mark.txt': 'the first project' } });
      const stored = readFileSync(cart.path, 'utf8');
      const workspace = join(place.root, 'elsewhere');
      mkdirSync(workspace);
      const dsh = await startTerminal([calls('read', { file_path: 'mark.txt' })], {
        place: { ...place, workspace },
        args: ['resume', ...flags],
      });
      await dsh.sees('There is no other session in this project');
      dsh.type(KEYS.tab);
      await dsh.sees('all projects · 1 of 2');
      await dsh.send('cart');
      await dsh.sees(/Continuing in[^]*The discount was wrong[^]*Describe a task/);
      await dsh.turn('Read the mark');
      expect(dsh.requests[1].messages.at(-1).content).toContain('the first project');
      dsh.kill('SIGTERM');
      expect(await dsh.exited).toMatchObject({ code: 143 });
      expect(readFileSync(cart.path, 'utf8') === stored).toBe(flags.length > 0);
    },
  );

  test('/fork goes on in a copy', async () => {
    const { place, cart } = await twoSessions();
    const dsh = await startTerminal([], { place, args: ['resume', cart.id] });
    await dsh.send('/fork');
    await dsh.sees(`Forked ${cart.id} as `);
    await dsh.turn('Only in the copy');
    expect(dsh.said(0)).toContain('Fix the cart');
    expect(readFileSync(cart.path, 'utf8')).not.toContain('Only in the copy');
  });
});

test('disabling rows removes their commands, keys and hints', async () => {
  const place = makePlace();
  await storeSession(place, 'Earlier');
  without(place, 'resume', 'permission-commands', 'rewind');
  const dsh = await startTerminal([], { place, rows: 50 });
  await dsh.send('/help');
  await dsh.sees('/retry');
  expect(dsh.text()).not.toMatch(/Last here|\/resume|\/permissions|Shift\+Tab|\/rewind|Esc Esc|^!/m);
});

describe('an unsent draft', () => {
  const pasted = Array.from({ length: 20 }, (_, n) => `row ${n}`).join('\n');

  test.each([
    ['SIGTERM', (dsh) => dsh.kill('SIGTERM')],
    ['SIGHUP', (dsh) => dsh.kill('SIGHUP')],
    ['Ctrl+C', (dsh) => dsh.type(KEYS.ctrl('c').repeat(3))],
  ])('survives %s with its paste, and is offered until a message is sent', async (_, leave) => {
    const first = await startTerminal();
    const { place } = first;
    first.type(`See ${KEYS.paste(pasted)}`);
    await first.box('See [paste 1: 20 lines]');
    leave(first);
    await first.exited;

    const second = await startTerminal([], { place });
    await second.sees('↑ brings back the draft');
    second.type(KEYS.up + KEYS.enter);
    await second.sees('Done in');
    expect(second.said(0)).toContain(`See ${pasted}`);
    second.type(KEYS.ctrl('d'));
    await second.exited;

    const third = await startTerminal([], { place });
    expect(third.text()).not.toContain('brings back');
  });
});

test('the demo offers nothing to continue', async () => {
  const dsh = await startTerminal([], { args: ['demo'] });
  dsh.type(KEYS.ctrl('d'));
  expect(await dsh.exited).toMatchObject({ code: 0 });
  expect(dsh.text()).not.toContain('Continue with');
  expect(existsSync(join(dsh.place.home, 'workspaces'))).toBe(false);
});
