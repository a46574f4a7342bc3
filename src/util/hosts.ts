// Hosts as rules name them. One host has many spellings, so both sides go through the URL parser.

/** In lower case and punycode, with an address in its usual form, and without the root's dot. */
export const hostOf = (url: URL): string => url.hostname.replace(/\.+$/, '');

interface HostPattern {
  /** It may hold `*`. */
  host: string;
  /** Without one, every port is meant. */
  port?: number;
  /** It goes on after the host, and so does not mean all of it. */
  hasPath: boolean;
}

/** Takes `HOST`, `HOST:PORT`, a pasted URL, and the `domain:HOST` of other agents' rules. */
export function parseHostPattern(text: string): HostPattern {
  const [authority = '', ...path] = text.replace(/^(?:https?:\/\/|domain:)/i, '').split('/');
  const isBareIpv6 = !authority.startsWith('[') && authority.split(':').length > 2;
  const [, written = authority, port] = isBareIpv6 ? [] : (/^(.*):(\d+|\*)$/.exec(authority) ?? []);
  const url = URL.parse(`http://${isBareIpv6 ? `[${written}]` : written}`);
  return {
    host: url && !url.username ? hostOf(url) : written.toLowerCase(),
    port: port === undefined || port === '*' ? undefined : Number(port),
    hasPath: !['', '*', '**'].includes(path.join('/')),
  };
}

export const coversPort = ({ port }: HostPattern, url: URL): boolean =>
  port === undefined || port === Number(url.port || (url.protocol === 'https:' ? 443 : 80));
