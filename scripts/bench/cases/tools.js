import { join } from 'node:path';
import sharp from 'sharp';
import { readStep, shellStep } from '../kit/conversation.js';
import { call } from '../kit/dsh.js';
import { turns } from '../kit/interfaces.js';
import { markdown, sourceFile, times } from '../kit/samples.js';
import { configure, putTree, step, withContext } from '../kit/setup.js';
import { put } from '../kit/stage.js';

const steps = (make, names) => turns((...input) => ({ steps: make(...input) }), names);
const roomy = (stage) => configure(stage, withContext(10_000_000));
let serial = 0;

/** A new file, which has been read, since only such a one can be changed. */
function readFile({ workspace }, kilobytes) {
  const file_path = `file${++serial}.js`;
  put(join(workspace, file_path), sourceFile(1, 'the end', 1000 * kilobytes));
  return [file_path, step('read', { file_path }, 'value1x0')];
}

const editing = (change, expect) =>
  steps((stage, kilobytes) => {
    const [file_path, read] = readFile(stage, kilobytes);
    return [
      read,
      step('edit', { file_path, ...change }),
      step('bash', { command: `tail -n 2 ${file_path}` }, expect),
    ];
  });

const updateGoal = (change, expect) => ({
  expect,
  callAfter(result) {
    const { goal_id, revision } = JSON.parse(result).goal;
    return call('update_goal', { goal_id, revision, ...change });
  },
});

export default {
  bash: { size: 60, unit: 'commands', ways: steps((stage, size) => times(size, (n) => shellStep(stage, n))) },
  'bash-output': {
    size: 200_000,
    unit: 'lines',
    ways: steps((_, size) => [step('bash', { command: `seq ${size}` }, `${size - 1}\n${size}`)]),
  },
  jobs: {
    size: 5,
    unit: 'jobs',
    ways: steps((_, size) => [
      ...times(size, (n) => [
        step('bash', { command: `echo job  ${n}`, run_in_background: true }, `bash-${n}`),
        step('job_output', { job_id: `bash-${n}`, wait: true }, `job ${n}`),
      ]).flat(),
      step('job_list', {}, `bash-${size}`),
      step('job_kill', { job_id: `bash-${size}` }, `bash-${size}`),
    ]),
  },
  terminal: {
    size: 5000,
    unit: 'lines',
    ways: steps((_, size) => [
      step('find_tools', { query: 'terminal' }, 'terminal_send'),
      step('terminal_open', {}, 'pty-1'),
      step('terminal_send', { sessionId: 'pty-1', text: `seq ${size}` }, `${size - 1}\n${size}`),
      step('terminal_read', { sessionId: 'pty-1' }, `${size - 1}\n${size}`),
      step('terminal_list', {}, 'pty-1'),
      step('terminal_close', { sessionId: 'pty-1' }, 'closed'),
    ]),
  },
  read: {
    size: 10,
    unit: 'files',
    prepare: roomy,
    ways: steps((stage, size) => times(size, (n) => readStep(stage, n))),
  },
  'read-end': {
    size: 200_000,
    unit: 'lines',
    prepare: ({ workspace }, size) =>
      put(join(workspace, 'long.txt'), times(size, (n) => `line ${n}\n`).join('')),
    ways: steps((_, size) => [step('read', { file_path: 'long.txt', offset: size }, `line ${size}`)]),
  },
  'read-image': {
    size: 1,
    unit: 'megapixels',
    async prepare(stage, size) {
      configure(stage, { providers: { deepseek: { models: { 'deepseek-flash': { images: true } } } } });
      const raw = { width: 1000, height: 1000 * size, channels: 3 };
      await sharp(Buffer.alloc(3e6 * size, markdown(1000)), { raw })
        .png()
        .toFile(join(stage.workspace, 'shot.png'));
    },
    ways: steps(() => [step('read_image', { file_path: 'shot.png' }, 'shot.png')]),
  },
  write: {
    size: 50,
    unit: 'KB',
    prepare: roomy,
    ways: steps((stage, size) => {
      const [file_path, read] = readFile(stage, size);
      const content = sourceFile(2, 'replaced', 1000 * size);
      return [
        read,
        step('write', { file_path, content }),
        step('bash', { command: `tail -n 1 ${file_path}` }, 'replaced'),
      ];
    }),
  },
  edit: {
    size: 200,
    unit: 'KB',
    ways: editing({ old_string: '// the end  \n', new_string: '// edited\n' }, 'edited'),
  },
  'edit-all': {
    size: 50,
    unit: 'KB',
    ways: editing({ old_string: 'combine', new_string: 'merge', replace_all: true }, 'merge'),
  },
  glob: {
    size: 500,
    unit: 'files',
    prepare: putTree,
    ways: steps((_, size) => [step('glob', { pattern: '*.js' }, `of ${size}.`)]),
  },
  grep: {
    size: 60,
    unit: 'files',
    prepare: putTree,
    ways: steps((_, size) => [step('grep', { pattern: 'value\\d+' }, `of ${30 * size}.`)]),
  },
  todos: {
    size: 10,
    unit: 'updates',
    ways: steps((_, size) =>
      times(size, (n) =>
        step(
          'todo_write',
          { todos: times(10, (item) => ({ content: `Task ${n}.${item}`, status: 'pending' })) },
          '10 pending',
        ),
      ),
    ),
  },
  schedules: {
    size: 4,
    unit: 'reminders',
    ways: steps((_, size) => [
      ...times(size, (n) =>
        step('schedule_create', { prompt: `Check ${n}.`, cron: `${n} 9 1 6 *` }, `schedule-${n}`),
      ),
      step('schedule_list', {}, `Check ${size}.`),
      ...times(size, (n) => step('schedule_delete', { id: `schedule-${n}` }, `schedule-${n}`)),
    ]),
  },
  goals: {
    size: 5,
    unit: 'edits',
    ways: steps((_, size) => [
      step('create_goal', { objective: 'Objective 0' }, 'Objective 0'),
      ...times(size, (n) => updateGoal({ action: 'edit', objective: `Objective ${n}` }, `Objective ${n}`)),
      step('get_goal', {}, `Objective ${size}`),
      updateGoal({ action: 'complete' }, 'complete'),
    ]),
  },
  'web-fetch': {
    size: 100,
    unit: 'KB',
    prepare(stage, size) {
      configure(stage, { allow: [`web_fetch(${new URL(stage.model.url).host})`] });
      const body = times(
        10 * size,
        (n) =>
          `<h2>Part ${n}</h2><p>Some <b>words</b> and <a href="/${n}">a link</a>.</p><ul><li>An item</li></ul>`,
      ).join('\n');
      stage.model.pages['/page'] = { headers: { 'content-type': 'text/html' }, body };
    },
    ways: steps(({ model }) => [step('web_fetch', { url: `${model.url}/page` }, '## Part 1')]),
  },
  'web-search': {
    size: 5,
    unit: 'searches',
    prepare(stage) {
      configure(stage, { allow: ['web_search'], searxng: stage.model.url });
      const results = times(30, (n) => ({
        url: `${stage.model.url}/${n}`,
        title: `Result ${n}`,
        content: markdown(100),
      }));
      stage.model.pages['/search'] = { body: { results } };
    },
    ways: steps((_, size) => times(size, (n) => step('web_search', { queries: [`topic ${n}`] }, 'Result 1'))),
  },
};
