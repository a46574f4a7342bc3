// Toolchains write to caches in the home folder, from which the user's own builds later run code.
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

interface Cache {
  /** Below the home folder. */
  path: string;
  /** Names another place for it, or for the folder `parent` that holds it. */
  variable?: string;
  inner?: string;
  /** It holds only what can be made again without the network, or is of no use unless it can be written. */
  disposable?: boolean;
}

const CACHES: readonly Cache[] = [
  // pip, uv, Go's builds, Yarn 1 and many more
  { path: '.cache', variable: 'XDG_CACHE_HOME', disposable: true },
  { path: '.npm', variable: 'npm_config_cache', disposable: true },
  { path: '.cargo', variable: 'CARGO_HOME' },
  { path: '.gradle', variable: 'GRADLE_USER_HOME' },
  { path: 'go/pkg', variable: 'GOPATH', inner: 'pkg' },
  ...['.m2', '.local/share/pnpm/store', '.yarn/berry', '.bun/install/cache'].map((path) => ({ path })),
];

function placeOf({ path, variable, inner = '' }: Cache, userHome: string, env: NodeJS.ProcessEnv): string {
  const [named = ''] = (env[variable ?? ''] ?? '').split(':');
  return isAbsolute(named) ? join(named, inner) : join(userHome, path);
}

/** Where the user's caches are, or would be. */
export const cachePlaces = (userHome: string, env: NodeJS.ProcessEnv): string[] =>
  CACHES.map((cache) => placeOf(cache, userHome, env));

/** Variables that send a toolchain to the folder `own`, for each cache that it could not otherwise write. */
export function redirectCaches(
  own: string,
  userHome: string,
  env: NodeJS.ProcessEnv,
  isWritable: (path: string) => boolean,
): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const cache of CACHES) {
    const place = placeOf(cache, userHome, env);
    const exists = existsSync(place);
    if (isWritable(exists ? realpathSync.native(place) : place) || (exists && !cache.disposable)) continue;
    const folder = join(own, cache.path.replace(/^\.|\/.*/g, ''));
    if (cache.variable) variables[cache.variable] = folder;
    // Maven's launcher splits this at blanks.
    if (cache.path === '.m2' && !/\s/.test(folder))
      variables.MAVEN_OPTS = `-Dmaven.repo.local=${folder} ${env.MAVEN_OPTS ?? ''}`.trim();
  }
  return variables;
}
