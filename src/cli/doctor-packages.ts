// The packages that are installed beside the bundle. Each holds compiled code, so it can be missing or not load.
import { messageOf } from '../util/errors.ts';
import { loadDriver } from '../util/sqlite.ts';

const REMEDY = 'Install dsh again with "--include=optional".';

const needed = (name: string, purpose: string, load: () => Promise<unknown>) => () =>
  load().catch(() => {
    throw new Error(`${purpose} ${name}, which is missing or does not load. ${REMEDY}`);
  });

const LOADERS: Record<string, () => Promise<unknown>> = {
  'better-sqlite3': () => loadDriver('Full-text search of sessions'),
  esbuild: needed('esbuild', 'TypeScript plugins need', async () => (await import('esbuild')).transform('')),
  sharp: needed('sharp', 'Images need', () => import('sharp')),
  ...(process.platform === 'win32'
    ? { koffi: needed('koffi', 'The sandbox needs', () => import('koffi')) }
    : {
        'node-pty': needed('@lydell/node-pty', 'Persistent terminals need', () => import('@lydell/node-pty')),
        xattr: needed('@napi-rs/xattr', 'Atomic edits need', () => import('@napi-rs/xattr')),
      }),
};

/** The names of those that load, and for each of the others what is lost and how to get it. */
export async function loadPackages(): Promise<{ loaded: string[]; problems: string[] }> {
  const [loaded, problems]: [string[], string[]] = [[], []];
  for (const [name, load] of Object.entries(LOADERS)) {
    await load().then(
      () => loaded.push(name),
      (error: unknown) => problems.push(messageOf(error)),
    );
  }
  return { loaded, problems };
}
