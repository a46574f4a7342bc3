import { expect, test } from 'vitest';
import { withoutSecrets } from '../../../src/plugins/safety/sandbox/stand-ins.ts';

test.each([
  [
    '.npmrc',
    '@a:registry=https://auth.test/\r\n//h.test/:_authToken=S3\r\n; _password = S3\r\n',
    '@a:registry=https://auth.test/\r\n',
  ],
  [
    'pip.conf',
    '[global]\nindex-url = https://me:S3@h.test/simple\n',
    '[global]\nindex-url = https://h.test/simple\n',
  ],
  [
    'config.toml',
    '[registries.key]\ntoken = """\nS3\n"""\nindex = "x"\nb = { token = "S3" }\n',
    '[registries.key]\nindex = "x"\n',
  ],
  [
    '.yarnrc.yml',
    'npmScopes:\n  a:\n    npmAuthToken: >\n      S3\n    npmRegistryServer: x\n',
    'npmScopes:\n  a:\n    npmRegistryServer: x\n',
  ],
  [
    'gradle.properties',
    'signing.password=S\\\n3\nmavenPass=S3\nrepo.secret: S3\norg.gradle.daemon=true\n',
    'org.gradle.daemon=true\n',
  ],
  [
    'settings.xml',
    '<server><id>a</id><password><![CDATA[<S3]]></password></server>',
    '<server><id>a</id><password/></server>',
  ],
  [
    'settings.xml',
    '<httpHeaders><name>T</name><value>S3</value></httpHeaders><!-- <passphrase>S3</passphrase> -->',
    '<httpHeaders><name>T</name><value/></httpHeaders><!-- <passphrase/> -->',
  ],
])('%s loses its secrets and nothing else', (name, text, shown) => {
  expect(withoutSecrets(name, text)).toBe(shown);
});

test.each(['\n', '\r\n', '\r'])('a token goes from a file whose lines end in %j', (end) => {
  const [plain, token] = [`registry=https://a.invalid/${end}`, `//a.invalid/:_authToken=canary${end}`];
  expect(withoutSecrets('.npmrc', plain + token + plain)).toBe(plain + plain);
});
