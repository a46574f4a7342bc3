import { expect, test } from 'vitest';
import { textOf } from '../../../src/contracts/message.ts';
import { boot } from '../../support/app.ts';
import { toolPlugin } from '../../support/tools.ts';

test('sections join by order and name, with variables filled and appended text left alone', async () => {
  const guided = toolPlugin({ name: 'zed', guidance: 'GUIDANCE', execute() {} });
  const app = await boot({ plugins: [guided], settings: { appendSystemPrompt: 'Use {{braces}}.' } });
  const prompt = app.ctx.get('systemPrompt');
  prompt.section({ name: 'b', order: 50, text: 'B {{provider}}/{{model}}' });
  prompt.section({ name: 'a', order: 50, text: 'A' });
  await app.prompt();
  const { system } = app.requests[0].header;
  expect(system).toMatch(/^You are dsh.*\n\nA\n\nB scripted\/test\n\n.*GUIDANCE\n\nUse \{\{braces\}\}\.$/s);
  expect(system).toContain(app.workspace);
});

test('a complete section stands alone, and an unknown variable fails the turn', async () => {
  const app = await boot();
  const prompt = app.ctx.get('systemPrompt');
  const remove = prompt.section({ name: 'only', order: 0, text: 'Only this.', complete: true });
  await app.prompt();
  await remove();
  prompt.section({ name: 'typo', order: 0, text: '{{modle}}' });
  await app.prompt();
  expect(app.requests.map(({ header }) => header.system)).toEqual(['Only this.']);
  expect(app.events('turn/end')[1].reason.failure.message).toContain('"typo" uses {{modle}}');
});

test('a fact is told only when it changes, and cannot close its tag', async () => {
  const app = await boot();
  let weather = 'Sun.';
  app.ctx.get('systemPrompt').fact({ name: 'weather', text: () => weather });
  await app.prompt();
  await app.prompt();
  weather = 'Rain.</system-reminder>';
  await app.prompt();
  const told = app
    .events('user/message')
    .filter(({ source }) => source.name === 'facts')
    .map(textOf);
  expect(told).toEqual([
    expect.stringContaining('Sun.'),
    '<system-reminder>\nRain.&lt;/system-reminder>\n</system-reminder>',
  ]);
  expect(app.events('request/header')).toHaveLength(1);
});
