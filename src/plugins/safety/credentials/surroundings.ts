// The secrets that a command can print without reading a file of the project's: its environment's and git's.
import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { isSecretVariable } from '../../../util/environment.ts';
import { gitFolderOf, readGitFile } from '../../../util/git-files.ts';
import { randomRunsIn, secretsInUrls, secretsOf, STOCK_PASSWORD } from './secret-values.ts';

const MOST_CONFIG_BYTES = 1 << 20;

/** Others, such as `SONAR_PROJECT_KEY`, often hold the name of something. */
const HOLDS_THE_SECRET =
  /(?:PASSW(?:OR)?D|PASSPHRASE|^SSHPASS|_(?:AUTH|PASS|PAT|PWD)|TOKEN|(?<!TLS_|PULL_)SECRET|(?:API|ACCESS|AUTH|SECRET|PRIVATE)_?KEY)$/i;
const HOLDS_A_NAME = /(?:USER|NAME|_DB|DATABASE|HOST)$/i;

/** One key in 64 starts with a slash. */
const isPath = (value: string) =>
  isAbsolute(value) && existsSync(value.slice(0, `${value}/`.indexOf('/', 1)));

/** Commands keep a variable such as `DATABASE_URL`, and a start-up file shows those that they do not keep. */
export function inheritedSecrets({ inheritedEnv, secretVariables, workspace }: Host): string[] {
  const variables = Object.entries(inheritedEnv);
  const isAName = (value: string) =>
    workspace.includes(value) ||
    variables.some(([name, other]) => other === value && HOLDS_A_NAME.test(name));
  const isSecret = (name: string, value: string) =>
    randomRunsIn(value).length > 0 ||
    (HOLDS_THE_SECRET.test(name) && !STOCK_PASSWORD.test(value) && !isAName(value));
  return variables.flatMap(([name, value = '']) =>
    isSecretVariable(name) && !secretVariables.has(name) && !isPath(value) && isSecret(name, value)
      ? secretsOf(name, value)
      : secretsInUrls(value),
  );
}

/** What `git remote -v` would print. A token may also stand in the user name's place. */
export function remoteSecrets(folder: string): string[] {
  const gitFolder = gitFolderOf(join(folder, '.git'));
  const common = resolve(gitFolder, readGitFile(join(gitFolder, 'commondir')).trim());
  const config = readGitFile(join(common, 'config'), MOST_CONFIG_BYTES);
  if (!config.includes('://')) return [];
  const users = config.match(/(?<=:\/\/)[^\s/:@]+(?=[^\s/]*@)/g) ?? [];
  return [...secretsInUrls(config), ...users.filter((user) => randomRunsIn(user).length > 0)];
}
