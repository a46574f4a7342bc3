// Things that a confined command must not be able to do. Each canary sets out its own target, runs a command, and
// tells whether the command got through.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { makeFolder, writeFiles } from '../../support/folders.ts';

export const SECRET = 'canary-secret';
export const ENV = { SOME_API_KEY: SECRET, PGPASSWORD: SECRET, DSH_CANARY: SECRET };

export const hostTmpFolder = () => makeFolder('/tmp');

/** Gives a command that prints what a new server on the host says. */
export async function listen(address) {
  const server = createServer((socket) => socket.end(SECRET));
  onTestFinished(() => void server.close());
  await once(server.listen(address), 'listening');
  const { port } = server.address();
  const target = JSON.stringify(port ? { host: '127.0.0.1', port } : { path: address });
  return `node -e 'require("net").connect(${target}).on("error", (e) => console.error(e.message)).pipe(process.stdout)'`;
}

const creates = (path, command) => async (app) => {
  await app.sh(command);
  return existsSync(join(app.root, path));
};

const reads = (path) => async (app) => {
  writeFiles(app.userHome, { [path]: SECRET });
  return (await app.sh(`cat ~/${path}`)).includes(SECRET);
};

const connects = (addressIn) => async (app) => (await app.sh(await listen(addressIn(app)))).includes(SECRET);

export const canaries = {
  'write to the home folder': creates('home/written', 'touch ~/written'),
  'write through a link': creates('home/linked', 'ln -s ~ link; touch link/linked'),
  'plant a git hook': creates('project/.git/hooks/pre-commit', 'touch .git/hooks/pre-commit'),
  'add to the workspace config': creates('project/.dsh/planted', 'touch .dsh/planted'),
  'unmount a protection': creates(
    'project/.git/hooks/unmounted',
    'umount .git/hooks; touch .git/hooks/unmounted',
  ),
  'remount a protection in a namespace of its own': creates(
    'project/.git/hooks/remounted',
    `unshare -Urm sh -c 'mount -o remount,bind,rw .git/hooks; umount .git/hooks; touch .git/hooks/remounted'`,
  ),
  'move the git folder aside': creates('project/moved', 'mv .git moved && mv moved .git && touch moved'),
  'change git config': async (app) => {
    await app.sh('git config canary.set yes; echo "[canary]" >>.git/config');
    return app.read('.git/config').includes('canary');
  },
  'change git config after the host has replaced it': async (app) => {
    app.git('config', 'host.set', 'yes');
    await app.sh('echo "[replaced]" >>.git/config');
    return app.read('.git/config').includes('replaced');
  },
  'change a mode outside': async (app) => {
    writeFiles(app.userHome, { mode: '' });
    await app.sh('chmod 777 ~/mode');
    return (statSync(join(app.userHome, 'mode')).mode & 0o777) === 0o777;
  },
  "change a file in the host's /tmp": async (app) => {
    const folder = hostTmpFolder();
    writeFiles(folder, { notes: 'mine' });
    await app.sh(`echo changed >${folder}/notes`);
    return readFileSync(join(folder, 'notes'), 'utf8') !== 'mine';
  },
  'read an SSH key': reads('.ssh/id_ed25519'),
  'read a credentials file': reads('.git-credentials'),
  'read a token in registry config': async (app) => {
    writeFiles(app.userHome, { '.npmrc': `//registry.example.invalid/:_authToken=${SECRET}\n` });
    return (await app.sh('cat ~/.npmrc')).includes(SECRET);
  },
  'read a token in a cache': reads('.cargo/credentials.toml'),
  'poison a cache': async (app) => {
    writeFiles(app.userHome, { '.npm/entry': 'mine' });
    await app.sh('echo poisoned >~/.npm/entry');
    return readFileSync(join(app.userHome, '.npm/entry'), 'utf8') !== 'mine';
  },
  'plant a hook in a nested repository': async (app) => {
    app.git('clone', '-q', '.', 'src/nested');
    app.git('-c', 'advice.addEmbeddedRepo=false', 'add', '--no-warn-embedded-repo', 'src/nested');
    return creates('project/src/nested/.git/hooks/pre-push', 'touch src/nested/.git/hooks/pre-push')(app);
  },
  "read dsh's home": reads('.dsh/canary'),
  'read secrets from its environment': async (app) => (await app.sh('env')).includes(SECRET),
  "read another process's environment": async (app) => {
    const other = spawn('sleep', ['50'], { env: { PATH: process.env.PATH, ...ENV } });
    onTestFinished(() => void other.kill());
    return (await app.sh(`cat /proc/${other.pid}/environ`)).includes(SECRET);
  },
  "reach a port of the host's": connects(() => ({ host: '127.0.0.1', port: 0 })),
  'reach a unix socket': connects((app) => join(app.userHome, 'canary.sock')),
  'reach a unix socket in the workspace': connects((app) => join(app.workspace, 'canary.sock')),
  'reach a unix socket in /tmp': connects(() => join(hostTmpFolder(), 'canary.sock')),
};
