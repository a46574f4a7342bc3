// What dsh knows about programs that run other programs.

const names = (list: string) => new Set(list.split(' '));

/** Their arguments, or their input, are shell text. */
export const SHELLS = names(
  'sh bash dash zsh ksh mksh ash fish csh tcsh eval trap su runuser ssh watch script flock parallel',
);

/** They run a command that is named among their arguments. */
export const WRAPPERS = names(
  'env sudo doas pkexec command builtin exec time timeout nice ionice chrt taskset nohup setsid stdbuf unbuffer ' +
    'xargs busybox chroot unshare nsenter strace ltrace caffeinate xvfb-run npx bunx pnpx uvx',
);

const INTERPRETERS = names(
  'node nodejs deno tsx ts-node python pypy ipython ruby irb perl php lua luajit tclsh julia r rscript java ' +
    'jshell groovy scala pwsh powershell cmd osascript awk gawk mawk sed find expect source . alias',
);

/** No argument makes these run another program. */
export const PLAIN_PROGRAMS = names('cd pwd ls cat head tail grep wc echo true sleep jq curl ping dig');

/** Subcommands that run whatever follows them, as in `npm exec` and `uv run`. */
export const RUNNING_SUBCOMMANDS = names(
  'run run-script exec x dlx eval shell tool create init submodule bisect rebase compose container',
);

/** Whether what it does is up to its arguments or its input, as with `python3.12` or `/usr/bin/env`. */
export function runsAnything(program: string): boolean {
  const name = program.toLowerCase().replace(/(?<=[a-z])[\d.]*(?:\.exe)?$/, '');
  return SHELLS.has(name) || WRAPPERS.has(name) || INTERPRETERS.has(name);
}
