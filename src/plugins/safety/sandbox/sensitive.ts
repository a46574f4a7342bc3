// The paths that the default policy treats specially. A system gets only its own, since each takes a rule.
import { wordsIn } from '../../../util/text.ts';

type BySystem = Partial<Record<NodeJS.Platform, readonly string[]>>;

const inFolder = (folder: string, names: readonly string[]) => names.map((name) => `${folder}/${name}`);

const STORES = {
  keys: `.dsh .ssh .gnupg .pki .netrc .Xauthority .password-store .config/op .config/sops
    .local/share/keyrings .local/share/kwalletd .authinfo`,
  clouds: `.aws .azure .config/gcloud .kube .oci .vault-token .config/rclone .s3cfg .boto .passwd-s3fs
    .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json .databrickscfg
    .config/doctl .config/hcloud .fly/config.yml .config/.wrangler .config/netlify`,
  databases: `.pgpass .my.cnf .mylogin.cnf`,
  forges: `.git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub .subversion/auth`,
  registries: `.docker/config.json .dockercfg .config/containers/auth.json
    .config/helm/registry .config/helm/repositories.yaml .cargo/credentials .cargo/credentials.toml
    .gem/credentials .local/share/gem/credentials .bundle/config .pypirc .config/pypoetry/auth.toml
    .m2/settings-security.xml .ivy2/.credentials .sbt/.credentials .hex/hex.config
    .config/composer/auth.json .composer/auth.json .cache/huggingface/token .huggingface/token .kaggle`,
  histories: `.bash_history .zsh_history .zhistory .histfile .sh_history .local/share/fish/fish_history
    .local/share/atuin .python_history .node_repl_history
    .psql_history .mysql_history .sqlite_history .rediscli_history`,
  agents: `.claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json
    .local/share/opencode/auth.json .pi/agent/auth.json .qwen/oauth_creds.json .config/goose/secrets.yaml
    .config/github-copilot`,
  browsers: `.mozilla .thunderbird .config/google-chrome .config/chromium .config/microsoft-edge
    .config/BraveSoftware snap/firefox snap/chromium .var/app`,
};

const STORES_ON: BySystem = {
  darwin: [
    ...inFolder('Library', wordsIn('Keychains Cookies Safari Mail Thunderbird')),
    ...inFolder('Library/Application Support', [
      ...['Google/Chrome', 'Chromium', 'Microsoft Edge', 'BraveSoftware', 'Arc', 'Firefox'],
      ...['1Password', 'Bitwarden', 'sops', 'glab-cli', 'pypoetry/auth.toml'],
    ]),
  ],
  win32: [
    ...inFolder('AppData/Roaming', [
      ...['Microsoft/Credentials', 'Microsoft/Protect', 'Mozilla', 'Thunderbird'],
      ...['GitHub CLI', 'gcloud', 'gnupg', 'rclone', 'postgresql'],
    ]),
    ...inFolder('AppData/Local', [
      'Microsoft/Credentials',
      'Microsoft/Edge',
      'Google/Chrome/User Data',
      'BraveSoftware',
    ]),
    '_netrc',
  ],
};

/** Credential stores, below the user's home folder. */
export const HIDDEN_IN_HOME = [
  ...Object.values(STORES).flatMap(wordsIn),
  ...(STORES_ON[process.platform] ?? []),
];

/** Shown with their secrets removed. */
export const REGISTRY_CONFIG_IN_HOME = wordsIn(`
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .m2/settings.xml .gradle/gradle.properties
  .cargo/config .cargo/config.toml .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .condarc
  .config/go/env .gemrc`);

const START_UP = {
  shells: `.profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d
    .zshenv .zprofile .zshrc .zlogin .zlogout .config/fish`,
  desktop: `.xprofile .config/autostart .config/systemd`,
  git: `.gitconfig .config/git`,
  // Their hooks and servers run in every other folder, also under dsh.
  agents: `.claude/settings.json .claude/settings.local.json .claude/hooks .claude.json .agents/hooks.json
    .codex/hooks.json .codex/config.toml .mcp.json`,
};

const START_UP_ON: BySystem = {
  darwin: ['Library/LaunchAgents'],
  win32: [
    'Documents/PowerShell',
    'Documents/WindowsPowerShell',
    'AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup',
  ],
};

/** What a shell, git or an agent runs later, below the user's home folder. It matters when that folder is writable. */
export const PROTECTED_IN_HOME = [
  ...Object.values(START_UP).flatMap(wordsIn),
  ...(START_UP_ON[process.platform] ?? []),
];

/** What git would run, or would follow to something that it runs, below a git folder. */
export const PROTECTED_IN_GIT = [
  ['hooks', 'git-hooks'],
  ['config', 'git-config'],
  ['config.worktree', 'git-config'],
  ['commondir', 'git-commondir'],
  ['gitdir', 'inert'],
] as const;
