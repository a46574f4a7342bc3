// A unix socket can be connected to through a read-only mount, so each of the host's has to be covered.
import { readFileSync } from 'node:fs';

/** A container is often handed these from outside, and then its kernel does not list them. */
const FORWARDED = ['/var/run/docker.sock', '/run/podman/podman.sock', '/run/containerd/containerd.sock'];

function readTable(): string {
  try {
    return readFileSync('/proc/net/unix', 'utf8');
  } catch {
    return '';
  }
}

/** The paths where sockets may be. */
export function hostSockets(env: NodeJS.ProcessEnv): Set<string> {
  const bound = readTable().match(/(?<=^(?:\S+ +){7})\/.*/gm) ?? [];
  return new Set([...FORWARDED, ...(env.SSH_AUTH_SOCK ? [env.SSH_AUTH_SOCK] : []), ...bound]);
}
