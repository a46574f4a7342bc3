import { expect, test } from 'vitest';
import { delta, event, named } from '../../support/wire-streams.ts';
import { connect, talk } from './talk.ts';

const stop = delta({}, 'stop');
const item = (fields) => named('response.output_item.done', { item: fields });
const completed = named('response.completed', { response: {} });
const block = (content_block) => named('content_block_start', { index: 0, content_block });

test.each([
  ['chat', [event({ choices: 7 })]],
  ['chat', [delta({ reasoning: { a: 1 }, content: 'x' }), stop]],
  ['chat', [delta({ tool_calls: [null] }), stop]],
  ['chat', [delta({ tool_calls: [{ id: 7, function: { name: 'echo' } }] }), stop]],
  ['responses', [item({ type: 'reasoning', summary: 'x' }), completed]],
  ['responses', [item({ type: 'function_call', name: {}, arguments: '{}' }), completed]],
  ['responses', [item({ type: 'message', id: [], content: [{ text: 'x' }] }), completed]],
  ['messages', [block({ type: 'text', text: 7 }), named('message_stop')]],
])('on the %s wire, the wrong type in %j is retried and never kept', async (wire, raw) => {
  const app = await talk(wire, [{ raw }, { text: 'Sound.' }]);
  expect(app.messages().map(({ content }) => content)).toMatchObject([[{ text: 'Sound.' }]]);
});

const counting = {
  chat: (count) => [
    delta({ content: 'Kept.' }),
    stop,
    event({ usage: { prompt_tokens: 9, completion_tokens: count, total_tokens: 20 } }),
  ],
  responses: (count) => [
    item({ type: 'message', content: [{ text: 'Kept.' }] }),
    named('response.completed', { response: { usage: { input_tokens: 9, output_tokens: count } } }),
  ],
  messages: (count) => [
    named('message_start', { message: { usage: { input_tokens: count, cache_read_input_tokens: 9 } } }),
    block({ type: 'text', text: 'Kept.' }),
    named('message_stop'),
  ],
};

test.each(Object.keys(counting))(
  'on the %s wire, an impossible count is dropped, and the reply kept',
  async (wire) => {
    const counts = [1e300, 2 ** 40, -5, 1.5, '7', true, [], 7];
    const replies = counts.map((count) => ({ raw: counting[wire](count) }));
    const app = await connect(wire, replies, { spec: { maxTokens: 100, price: { input: 1, output: 1 } } });
    for (const count of counts) {
      await app.prompt();
      const { usage } = app.events('assistant/message').at(-1);
      expect([count, usage?.costUsd > 0, app.ending().kind]).toEqual([count, count === 7, 'completed']);
    }
    expect(app.sent).toHaveLength(counts.length);
  },
);

test.each([
  ['abort', 'retried'],
  ['network_error', 'retried'],
  ['function_call_filter: MALFORMED_FUNCTION_CALL', 'retried'],
  ['model_length', 'max-tokens'],
  ['MAX_TOKENS', 'max-tokens'],
  ['content_filter: RECITATION', 'error'],
  ['sensitive', 'error'],
])('after the finish reason "%s", the call does not run', async (reason, outcome) => {
  const call = delta({ tool_calls: [{ id: 'a', function: { name: 'echo', arguments: '{}' } }] });
  const app = await talk('chat', [{ raw: [call, delta({}, reason)] }, { text: 'Sound.' }]);
  expect([app.results(), app.sent.length > 1 ? 'retried' : app.ending().kind]).toEqual([[], outcome]);
});

test('a response may come whole, in its last event', async () => {
  const output = [{ type: 'message', content: [{ text: 'Whole.' }] }];
  const app = await talk('responses', [{ raw: [named('response.completed', { response: { output } })] }]);
  expect(app.messages()[0].content).toMatchObject([{ text: 'Whole.' }]);
});

test('content may be a list of parts', async () => {
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] };
  const raw = [
    delta({ content: [thinking, { type: 'text', text: 'One ' }] }),
    delta({ content: 'two' }),
    stop,
  ];
  expect((await talk('chat', [{ raw }])).messages()[0].content).toMatchObject([
    { type: 'reasoning', text: 'Hm.' },
    { type: 'text', text: 'One two' },
  ]);
});

const million = 'x'.repeat(1e6);
test.each([
  ['an event of over 32 million', ['data: ', ...Array(33).fill(million)]],
  ['a reply of over 16 million', Array(17).fill(delta({ content: million }))],
])('%s characters is refused', async (problem, raw) => {
  const app = await talk('chat', [{ raw }]);
  expect(JSON.stringify(app.ending())).toContain(problem);
});
