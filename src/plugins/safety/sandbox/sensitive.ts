// The paths that the default policy treats specially.

/** Credential stores, below the user's home folder. */
export const HIDDEN_IN_HOME = [
  '.dsh',
  // Keys, keyrings and password managers
  ...['.ssh', '.gnupg', '.pki', '.netrc', '.Xauthority', '.password-store', '.config/op', '.config/sops'],
  ...['.local/share/keyrings', '.local/share/kwalletd'],
  // Clouds and databases
  ...[
    '.aws',
    '.azure',
    '.config/gcloud',
    '.kube',
    '.oci',
    '.vault-token',
    '.config/rclone',
    '.pgpass',
    '.my.cnf',
  ],
  '.terraform.d/credentials.tfrc.json',
  // Forges and registries
  ...['.git-credentials', '.config/git/credentials', '.config/gh', '.config/glab-cli', '.docker/config.json'],
  ...[
    '.npmrc',
    '.yarnrc.yml',
    '.pypirc',
    '.cargo/credentials',
    '.cargo/credentials.toml',
    '.gem/credentials',
  ],
  '.cache/huggingface/token',
  // Other agents
  ...['.claude/.credentials.json', '.claude.json', '.codex/auth.json', '.gemini/oauth_creds.json'],
  // Browsers and mail
  ...['.mozilla', '.thunderbird', '.config/google-chrome', '.config/chromium', '.config/microsoft-edge'],
  ...['.config/BraveSoftware', 'snap/firefox', 'snap/chromium', '.var/app'],
];

/** What a shell or git runs later, below the user's home folder. It matters when that folder is writable. */
export const PROTECTED_IN_HOME = [
  ...['.profile', '.bashrc', '.bash_profile', '.bash_login', '.bash_logout', '.bash_aliases'],
  ...['.zshenv', '.zprofile', '.zshrc', '.zlogin', '.config/fish'],
  ...['.gitconfig', '.config/git', '.config/autostart', '.config/systemd'],
];

/** What git would run, or would follow to something that it runs, below a git folder. */
export const PROTECTED_IN_GIT = ['hooks', 'config', 'config.worktree', 'commondir', 'gitdir'];
