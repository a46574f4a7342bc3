import { lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { boot, calls, says } from '../../../support/app.ts';

export const sh = (command, extra) => calls('bash', { command, ...extra });
export const write = (file_path, content) => calls('write', { file_path, content });
export const edit = (file_path, old_string, new_string) => [
  calls('read', { file_path }),
  calls('edit', { file_path, old_string, new_string }),
];

/** Every path below a folder with its mode and bytes. Names and content are read one byte to a character. */
export function pictureOf(root, { withGit = false } = {}) {
  const picture = {};
  const walk = (folder) => {
    for (const name of readdirSync(Buffer.from(root + folder, 'latin1'), 'latin1')) {
      if (name === '.git' && !withGit) continue;
      const path = `${folder}/${name}`;
      const file = Buffer.from(root + path, 'latin1');
      const stats = lstatSync(file);
      if (stats.isSymbolicLink()) picture[path] = `-> ${readlinkSync(file, 'latin1')}`;
      else if (stats.isFile()) picture[path] = `${stats.mode.toString(8)} ${readFileSync(file, 'latin1')}`;
      else picture[path] = 'folder';
      if (stats.isDirectory()) walk(path);
    }
  };
  walk('');
  return picture;
}

/** Boots the tree with the rewind row set to `config`, and adds short ways to drive it. */
export async function start({ config = {}, ...options } = {}) {
  const model = [];
  // A busy machine must not make pauses where a test has none.
  const rows = [{ id: 'rewind', config: { idleSeconds: 60, ...config } }];
  const app = await boot({ ...options, model, rows });
  const service = app.ctx.get('rewind');
  const { session } = app.agent;
  const request = ({ back = 1, ...rest } = {}) => ({
    point: service.points(session).at(-back).seq,
    scope: 'both',
    ...rest,
  });
  return {
    ...app,
    service,
    session,
    request,
    at: (path) => join(app.workspace, path),
    picture: () => pictureOf(app.workspace),
    /** Runs a turn in which the model gives these replies. */
    turn(text, ...replies) {
      model.push(...replies.flat(), says('Done.'));
      return app.prompt(text);
    },
    /** A reply before which the user changes files, well clear of any command. */
    afterUser: (change, reply) => async () => {
      await sleep(30);
      change();
      await sleep(30);
      return reply;
    },
    save: (path, content) => writeFileSync(join(app.workspace, path), content),
    preview: (choice) => service.preview(session, request(choice)),
    rewind: (choice) => service.apply(session, request(choice)),
    undo: () => service.undo(session),
  };
}

/** For each file in a report, what happened to it, or why nothing did. */
export const fates = ({ files }) =>
  Object.fromEntries(files.map(({ path, action, left }) => [path, left ?? action]));
