// The shell code that runs inside a sandbox. It is as confined as the commands, and dsh takes nothing from it but
// their output and exit status. Its names have a prefix, since it holds the commands' environment.
import { shellQuote } from '../../../contracts/shell.ts';
import { CLOSE_INHERITED } from '../../../shared/launch.ts';

/** All else is sent as requests, which keeps it out of `ps` and away from the patterns of `pkill -f`. */
export const SUPERVISOR = `echo ready; while IFS= read -r -d '' dsh_request; do eval "$dsh_request"; done`;

/** Kills the other processes of the session `$1`. As process 1 it need not: the kernel ends them with it. */
export const SWEEP = `
dsh_sweep() {
  local session=$1 round path line
  (($$ == 1)) && return
  for round in 1 2; do
    for path in /proc/[0-9]*/stat; do
      read -r line <"$path" || continue
      set -- "\${line%% *}" \${line##*) }
      [[ $5 == "$session" && $1 != $$ ]] && kill -KILL "$1"
    done
  done
} 2>/dev/null
`;

/**
 * A lane runs one command at a time through four named pipes. `set -m` gives each its own process group, and makes
 * bash print a notice of how it ended. A command that is one program comes as quoted words, and needs no new shell.
 */
const LANE = `
  exec >"$1.status" 2>&1 <"$1.in" || exit
  set -m
  while IFS= read -r -d '' dsh_cwd && IFS= read -r -d '' dsh_argv && IFS= read -r -d '' dsh_script; do
    {
      cd -- "$dsh_cwd" || exit
      [[ $dsh_argv ]] && eval "exec $dsh_argv"
      exec -a bash "$BASH" --norc -c "$dsh_script"
    } </dev/null >"$1.stdout" 2>"$1.stderr" &
    echo "started $!"
    wait $!
    echo "exited $?"
  done`;

const START = `${CLOSE_INHERITED}
trap 'dsh_sweep $$' EXIT
set -m`;

/** To linger is to wait until nothing else runs in the sandbox. */
export const SET_UP = `${SWEEP}
dsh_lane() {${LANE}
}
dsh_linger() {
  while kill -0 -1; do
    read -r -t 1
    (($? > 128)) || break
  done
  exit
}${START}`;

/**
 * The same for macOS, where a sandbox cannot list processes, so dsh names each command's group. Its bash is 3.2:
 * a subshell's `set -m` cannot be relied on to start new groups, and a `read` that times out looks like one that
 * met the end.
 */
export const SET_UP_WITHOUT_PROC = `
dsh_groups=()
dsh_track() {
  local group
  set -- "\${dsh_groups[@]}" "$@"
  dsh_groups=()
  for group; do kill -0 -- "-$group" && dsh_groups+=("$group"); done
} 2>/dev/null
dsh_sweep() {
  local group
  for group in "\${dsh_groups[@]}"; do kill -KILL -- "-$group"; done
} 2>/dev/null
dsh_lane() {
  dsh_code=${shellQuote(LANE)} exec "$BASH" --norc -c 'export -n dsh_code; eval "$dsh_code"' bash "$1"
}
dsh_linger() {
  while dsh_track; ((\${#dsh_groups[@]})); do
    SECONDS=0
    read -r -d '' -t 2 || ((SECONDS)) || break
  done
  exit
}${START}`;
