// Works out the one command that gives a Linux machine a full sandbox.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../util/errors.ts';

const PROFILE = '/etc/apparmor.d/bwrap-userns-restrict';
const SPARE_PROFILE = '/usr/share/apparmor/extra-profiles/bwrap-userns-restrict';

/** By the names in `ID` and `ID_LIKE` of os-release. */
const INSTALLERS: readonly [RegExp, string][] = [
  [/\b(?:debian|ubuntu)\b/, 'apt-get install -y'],
  [/\b(?:fedora|rhel|centos|amzn)\b/, 'dnf install -y'],
  [/\barch\b/, 'pacman -S --needed'],
  [/suse\b/, 'zypper install -y'],
  [/\balpine\b/, 'apk add'],
  [/\bvoid\b/, 'xbps-install -y'],
  [/\bgentoo\b/, 'emerge'],
];

/** Each turns user namespaces off when it is 0. */
const SWITCHES = { 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15_000 };

const CONTAINER_ADVICE =
  'A container also has to let bubblewrap make namespaces, which loosens the container itself: start it with ' +
  '--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined';

interface Machine {
  /** Where the system's files are. */
  root: string;
  isRoot: boolean;
  hasBubblewrap: boolean;
}

/** Gives `undefined` if nothing known stands in bubblewrap's way. */
export function linuxRemedy({ root, isRoot, hasBubblewrap }: Machine): string | undefined {
  const has = (path: string) => existsSync(join(root, path));
  const read = (path: string) => {
    // Some settings are for root's eyes only.
    return orNothing(() => readFileSync(join(root, path), 'utf8').trim()) ?? '';
  };
  const setting = (name: string) => read(`/proc/sys/${name.replaceAll('.', '/')}`);
  const family = (read('/etc/os-release').match(/^ID(?:_LIKE)?=.*/gm) ?? []).join(' ');
  const installer = INSTALLERS.find(([names]) => names.test(family))?.[1];
  const inContainer = has('/.dockerenv') || has('/run/.containerenv');
  // A container sees the host's settings, and cannot change them.
  const isRestricted = !inContainer && setting('kernel.apparmor_restrict_unprivileged_userns') === '1';
  const switchedOff = Object.entries(SWITCHES).filter(([name]) => !inContainer && setting(name) === '0');
  const lacksProfile = isRestricted && !has(PROFILE);
  const packages = [...(hasBubblewrap ? [] : ['bubblewrap']), ...(lacksProfile ? ['apparmor-profiles'] : [])];

  const sudo = isRoot ? '' : 'sudo ';
  const settings = switchedOff.map(([name, value]) => `${name}=${value}`).join(' ');
  const steps = [
    packages.length > 0 && installer?.startsWith('apt-get') && `${sudo}apt-get update`,
    packages.length > 0 && installer && `${sudo}${installer} ${packages.join(' ')}`,
    lacksProfile && `${sudo}install -m 644 ${SPARE_PROFILE} ${PROFILE}`,
    isRestricted && `${sudo}apparmor_parser -r ${PROFILE}`,
    settings && `printf '%s\\n' ${settings} | ${sudo}tee /etc/sysctl.d/99-user-namespaces.conf`,
    settings && `${sudo}sysctl -w ${settings}`,
  ].filter(Boolean);
  const lines = [
    isRestricted && 'AppArmor restricts user namespaces here. The command lifts that for bubblewrap alone.',
    packages.length > 0 && !installer && `Install ${packages.join(' and ')} with your package manager.`,
    steps.length > 0 && `Run: ${steps.join(' && ')}`,
    inContainer && CONTAINER_ADVICE,
  ].filter(Boolean);
  return lines.join('\n') || undefined;
}
