// Keeps web_fetch on the public internet, away from this machine, its network and a cloud's metadata service.
import type { LookupAddress } from 'node:dns';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { DshError } from '../../../util/errors.ts';
import { hostOf } from '../../../util/hosts.ts';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
/** Azure serves its host agent from an address that looks public. */
const AZURE_HOST = '168.63.129.16';

export function isPublicAddress(text: string): boolean {
  if (!isIP(text) || text.includes('%')) return false;
  const address = ipaddr.parse(text);
  if (address instanceof ipaddr.IPv4) return address.range() === 'unicast' && text !== AZURE_HOST;
  // These stand for the IPv4 address at their end. Networks without IPv4 reach most sites that way.
  if (address.isIPv4MappedAddress() || address.match(NAT64))
    return isPublicAddress(address.toByteArray().slice(-4).join('.'));
  return address.match(GLOBAL_IPV6) && address.range() === 'unicast';
}

function refusal(url: URL, problem: string): DshError {
  const remedy = `Only the user can allow it, by starting dsh with --allow 'web_fetch(${hostOf(url)})'.`;
  return new DshError('WEB_PRIVATE_ADDRESS', `${hostOf(url)} ${problem}. ${remedy}`);
}

const literalIn = ({ hostname }: URL): LookupAddress | undefined => {
  const address = hostname.replace(/^\[|\]$/g, '');
  return isIP(address) ? { address, family: isIP(address) } : undefined;
};

/** Refuses what can be told without a lookup. */
export function refusePrivateHost(url: URL): void {
  const literal = literalIn(url);
  const isPrivate = literal ? !isPublicAddress(literal.address) : /(?:^|\.)localhost$/.test(hostOf(url));
  if (isPrivate) throw refusal(url, 'is not on the public internet');
}

/** The only addresses to which a request for `url` may connect. */
export async function checkedAddresses(url: URL, resolve: Resolver, mayBePrivate: boolean) {
  const literal = literalIn(url);
  const addresses = literal ? [literal] : await resolve(url.hostname);
  const inside = mayBePrivate ? undefined : addresses.find(({ address }) => !isPublicAddress(address));
  if (inside) throw refusal(url, `leads to ${inside.address}, which is not on the public internet`);
  return addresses;
}
