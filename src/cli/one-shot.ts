// What `dsh -p` is asked to do and to print.
import { readFileSync, statSync } from 'node:fs';
import type { RunResult } from '../contracts/run-result.ts';
import { mentionsIn } from '../shared/mention-syntax.ts';
import { decodeText, decodingProblem } from '../util/encoding.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { reported } from './failure.ts';
import type { LaunchRequest } from './launch.ts';
import type { SharedOptions } from './options.ts';
import { readPipedInput } from './piped-input.ts';

const MAX_SCHEMA_BYTES = 1 << 20;

async function readSchema(path: string): Promise<unknown> {
  try {
    // A pipe is fine, as in <(command).
    const stats = statSync(path);
    if (stats.isCharacterDevice() || stats.size > MAX_SCHEMA_BYTES)
      throw new Error('it is a device, or larger than 1 MiB.');
    const text = decodeText(readFileSync(path));
    const problem = decodingProblem(text);
    if (problem) throw new Error(`${problem}.`);
    const { parseLeniently } = await import('../util/settings-file.ts');
    const schema = await parseLeniently(text, (line, flaw) => new Error(`line ${line} is ${flaw}.`));
    if (schema === undefined) throw new Error('it is empty.');
    return schema;
  } catch (error) {
    throw new UsageError(
      'BAD_SCHEMA',
      `--output-schema needs a JSON file, and ${path} is not one: ${messageOf(error)}`,
    );
  }
}

export async function oneShotRequest(typed: string, options: SharedOptions): Promise<LaunchRequest> {
  const { outputFormat: format = 'text', outputSchema } = options;
  const schema = outputSchema === undefined ? undefined : await readSchema(outputSchema);
  const piped = await readPipedInput(typed.trim() !== '');
  const task = [typed.trim(), piped].filter((part) => part.trim()).join('\n\n');
  if (!task)
    throw new UsageError('NO_TASK', 'There is no task. Give one, as in: dsh -p "explain this project"');
  // Stdout is for the answer, whatever a plugin logs.
  for (const name of ['log', 'info', 'debug'] as const) console[name] = console.error;
  const output = { format, schema, report: (result: RunResult) => void (reported.result = result) };
  // Piped text is data, so it never names a command, and beside a task it mentions no file.
  const own = mentionsIn(typed);
  const foreignMentions = typed.trim() ? mentionsIn(piped).filter((word) => !own.includes(word)) : [];
  return { [typed.startsWith('/') ? 'command' : 'prompt']: task, foreignMentions, output };
}
