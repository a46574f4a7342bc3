// Nothing here connects or looks a name up.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  checkedAddresses,
  isPublicAddress,
  refusePrivateHost,
} from '../../../src/plugins/tools/web-fetch/guard.ts';
import { readUrl } from '../../../src/plugins/tools/web-fetch/url.ts';

const words = (text) => text.trim().split(/\s+/);
const answering =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: 4 }));

test('only addresses of the public internet pass', () => {
  const inside = words(`
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.0.9 168.63.129.16 169.254.169.254
    172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 100::1 2001:db8::1
    ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::7f00:1 ::ffff:0:7f00:1 64:ff9b::7f00:1 64:ff9b:1::808:808 2002:7f00:1::
    2001:0:4136:e378:8000:63bf:80ff:fffe nonsense 0177.0.0.1`);
  const outside = words(`
    1.1.1.1 11.0.0.1 100.128.0.1 172.15.255.255 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808`);
  expect([...inside, ...outside].filter(isPublicAddress)).toEqual(outside);
});

test('a mapped or translated address is judged as the IPv4 address in it', () => {
  const agrees = (v4) =>
    ['::ffff:', '64:ff9b::'].every((prefix) => isPublicAddress(prefix + v4) === isPublicAddress(v4));
  fc.assert(fc.property(fc.ipV4(), agrees), { seed: 1, numRuns: 500 });
});

test.each(
  words(`
    2130706433 0x7f000001 0177.0.0.1 127.1 0 127.0.0.1. %31%32%37.0.0.1 ①②⑦.0.0.1 127。0。0。1 0xa9fea9fe [::]
    [0:0:0:0:0:0:0:1] [::FFFF:10.0.0.1] LOCALHOST localhost. app.localhost`),
)('%s is refused without a lookup', (host) => {
  expect(() => refusePrivateHost(readUrl(`http://${host}/`))).toThrow('not on the public internet');
});

test('one private address among the answers refuses a name', async () => {
  const url = new URL('https://docs.test/');
  await expect(checkedAddresses(url, answering('1.1.1.1', '10.0.0.7'), false)).rejects.toThrow(
    'leads to 10.0.0.7',
  );
  expect(await checkedAddresses(url, answering('1.1.1.1'), false)).toMatchObject([{ address: '1.1.1.1' }]);
});

test.each([
  ['file:///etc/hosts', 'https://'],
  ['docs.test/page', 'https://'],
  ['https://me:secret@docs.test/', 'password'],
  ['https://*.test/', 'not a host name'],
  [`https://docs.test/${'a'.repeat(9000)}`, 'at most'],
])('bad URL %# is refused', (text, why) => {
  expect(() => readUrl(text)).toThrow(why);
});
