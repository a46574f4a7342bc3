import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { renderItem } from '../../src/ui/text/items.ts';
import { renderQuestion } from '../../src/ui/text/question.ts';
import { penOf } from './pens.ts';

const SCRIPTS = ['word ', '\t', '\n', '汉', '👨‍👩‍👧', '🇩🇪', '❤️', 'e\u0301', 'क्षि', 'a/b'];
const CONTROLS = ['\r', '\b', '\0', '\x07', '\x9b2J', '\x1b]0;x', '\x1b[2K', '\x1bP', '\x1b[8m', '\u202e'];

test('whatever a text holds, its rows fit the window and cannot drive the terminal', async () => {
  const texts = fc.array(fc.constantFrom(...SCRIPTS, ...CONTROLS), { maxLength: 40, size: 'max' });
  const check = async (parts, columns) => {
    const [text, pen] = [parts.join(''), penOf(columns)];
    const card = { verb: 'Read', subject: text, detail: text, body: { kind: 'output', text, lines: 3 } };
    const question = { title: text, body: { kind: 'code', text }, facts: [{ label: 'Reason', text }] };
    const rows = [
      ...(await renderItem({ kind: 'user', text }, pen)),
      ...(await renderItem({ kind: 'notice', level: 'error', text }, pen)),
      ...(await renderItem({ kind: 'card', outcome: 'failed', card }, pen)),
      ...(await renderQuestion(question, pen)),
    ];
    for (const row of rows) {
      expect(row.replace(/\x1b\[(?!8m)[\d;]*m/g, '')).not.toMatch(/[\0-\x1f\x7f-\x9f\u202e]/);
      expect(stringWidth(row)).toBeLessThanOrEqual(columns);
    }
  };
  await fc.assert(fc.asyncProperty(texts, fc.integer({ min: 20, max: 40 }), check), { seed: 1, numRuns: 60 });
});
