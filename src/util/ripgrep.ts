/** A plain name is looked up in a table, where `!.{git,hg}` would try a regex on every path. */
const SKIPPED = ['.git', '.hg', '.svn', '.jj'].map((name) => `--glob=!${name}`);

/** For every search: the same for all users, with hidden files, and with a NUL after each path. */
export const RIPGREP_OPTIONS = ['--no-config', '--hidden', '--null', '--no-messages', ...SKIPPED];
