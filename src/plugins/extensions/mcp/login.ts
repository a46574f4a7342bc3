// OAuth's authorisation code flow, with the answer coming back to a loopback port.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import type { Context } from '../../../kernel/index.ts';
import { isWebAddress, openBrowser } from '../../../util/browser.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { proxiedFetch } from '../../../util/fetch.ts';
import type { RemoteConfig } from './config.ts';
import { providerFor, tokenStore } from './oauth.ts';

const WAIT_MINUTES = 5;
const NO_ANSWER = `no answer came within ${WAIT_MINUTES} minutes`;

/** Resolves with the parameters of the one visit that carries `state`. */
function awaitCallback(listener: Server, state: string, signal: AbortSignal): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(new Error(NO_ANSWER)));
    signal.throwIfAborted();
    listener.on('request', (request, response) => {
      const params = URL.parse(request.url ?? '', 'http://127.0.0.1')?.searchParams;
      if (params?.get('state') !== state) response.writeHead(404).end();
      else
        response
          .setHeader('content-type', 'text/plain')
          .end('You can close this page, and go back to dsh.', () => resolve(params));
    });
  });
}

export async function login(
  ctx: Context,
  config: RemoteConfig,
  show: (url: string) => void,
  cancelled?: AbortSignal,
): Promise<void> {
  const { url, oauth } = config;
  const late = new AbortController();
  const signal = AbortSignal.any([late.signal, ...(cancelled ? [cancelled] : [])]);
  const fetchFn = (target: string | URL, init?: RequestInit) =>
    proxiedFetch(ctx.host.inheritedEnv)(target, { ...init, signal });
  const listener = createServer().listen(oauth.callbackPort ?? 0, '127.0.0.1');
  // On Node 20, a timeout signal that only `any` refers to can be garbage collected, and then never fires.
  const timer = setTimeout(() => late.abort(new Error(NO_ANSWER)), WAIT_MINUTES * 60_000);
  try {
    await once(listener, 'listening');
    // The refusal names the authorisation server and the scopes.
    const refusal = await fetchFn(url, { method: config.type === 'sse' ? 'GET' : 'POST' });
    await refusal.body?.cancel();
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal);
    const options = { serverUrl: url, resourceMetadataUrl, scope: oauth.scopes ?? scope, fetchFn };

    const { port } = listener.address() as AddressInfo;
    const grant = {
      // A client that was registered by hand names its port, and other agents register it with this host.
      redirectUrl: `http://${oauth.callbackPort ? 'localhost' : '127.0.0.1'}:${port}/callback`,
      client: oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined,
    };
    const state = randomUUID();
    const visit = ({ href }: URL) => {
      if (!isWebAddress(href)) throw new Error('its login page is not an http or https address');
      show(href);
      openBrowser(href, ctx.host);
    };
    const provider = { ...providerFor(grant, tokenStore(ctx, config).save, visit), state: () => state };
    await auth(provider, options);
    const answer = await awaitCallback(listener, state, signal);
    const authorizationCode = answer.get('code');
    if (!authorizationCode)
      throw new Error(
        `it was refused (${answer.get('error_description') ?? answer.get('error') ?? 'no code'})`,
      );
    await auth(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
  } catch (error) {
    const cause = messageOf(error instanceof TypeError ? (error.cause ?? error) : error);
    const advice = /registration/i.test(cause)
      ? ' If it takes a key or a registered client, set "headers" or "oauth".'
      : '';
    throw new DshError('MCP_LOGIN', `The login to ${url.host} failed: ${cause.slice(0, 300)}.${advice}`, {
      cause: error,
    });
  } finally {
    clearTimeout(timer);
    listener.close().closeAllConnections();
  }
}
