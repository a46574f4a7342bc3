import { DshError } from '../../../util/errors.ts';
import { hostOf } from '../../../util/hosts.ts';

const MAX_LENGTH = 8192;

const invalid = (why: string) => new DshError('WEB_INVALID_URL', why);

export function readUrl(text: string): URL {
  if (text.length > MAX_LENGTH) throw invalid(`A URL may have at most ${MAX_LENGTH} characters.`);
  const url = URL.parse(text);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw invalid('Give a whole URL that starts with https:// or http://.');
  if (url.username || url.password) throw invalid('A URL may not hold a user name or a password.');
  // The parser lets `*` and brackets through, which would change the meaning of a rule made from the host.
  if (!/^(?:[\w.-]+|\[[\da-f:]+\])$/.test(hostOf(url)))
    throw invalid(`"${url.hostname}" is not a host name.`);
  url.hash = '';
  return url;
}
