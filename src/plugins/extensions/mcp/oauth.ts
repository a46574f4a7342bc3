// A remote server's tokens: where they are kept, and how they are renewed.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  auth,
  extractWWWAuthenticateParams,
  type AuthProvider,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import type { Context } from '../../../kernel/index.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { DshError, ifExists } from '../../../util/errors.ts';
import { proxiedFetch } from '../../../util/fetch.ts';
import { sha256 } from '../../../util/hash.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { readText } from '../../../util/text.ts';
import type { RemoteConfig } from './config.ts';

interface Grant {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** It goes by the URL, so that a project's server of the same name never gets another's token. */
export function tokenStore(ctx: Context, { url }: RemoteConfig) {
  const file = join(ctx.host.home, 'mcp-auth', `${sha256(url.href).slice(0, 32)}.json`);
  function protect(grant: Grant): Grant {
    const { access_token, refresh_token, id_token } = grant.tokens ?? {};
    for (const value of [access_token, refresh_token, id_token, grant.client?.client_secret])
      ctx.get('credentials')?.protect({ value });
    return grant;
  }
  return {
    /** From the file each time, since another dsh may have renewed them. */
    read(): Grant | undefined {
      const stored = tryParseJson(ifExists(() => readText(file)) ?? '');
      return isRecord(stored) ? protect(stored as unknown as Grant) : undefined;
    },
    save: (grant: Grant) => writePrivateFile(file, JSON.stringify({ version: 1, ...protect(grant) })),
    remove(): boolean {
      const existed = existsSync(file);
      rmSync(file, { force: true });
      return existed;
    },
  };
}

/** Works on `grant` in memory, and stores it only with new tokens, so that a failed attempt loses nothing. */
export function providerFor(
  grant: Grant,
  save: (grant: Grant) => void,
  visit: (url: URL) => void,
): OAuthClientProvider {
  let verifier = '';
  return {
    redirectUrl: grant.redirectUrl,
    clientMetadata: {
      client_name: 'dsh',
      redirect_uris: [grant.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: {},
    clientInformation: () => grant.client,
    saveClientInformation: (client) => void (grant.client = client),
    discoveryState: () => grant.discovery,
    saveDiscoveryState: (discovery) => void (grant.discovery = discovery),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => void (verifier = value),
    tokens: () => grant.tokens,
    saveTokens: (tokens) => save(Object.assign(grant, { tokens })),
    invalidateCredentials: () => void (grant.tokens = undefined),
    redirectToAuthorization: visit,
  };
}

/** Sends the stored token, and renews it when it is refused. It never opens a browser. */
export function storedAuth(ctx: Context, name: string, config: RemoteConfig): AuthProvider {
  const store = tokenStore(ctx, config);
  let renewing: Promise<void> | undefined;

  async function renew(response: Response): Promise<void> {
    const grant = store.read();
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    const fetchFn = proxiedFetch(ctx.host.inheritedEnv);
    const options = { serverUrl: config.url, resourceMetadataUrl, fetchFn };
    const provider = grant?.tokens?.refresh_token && providerFor(grant, store.save, () => undefined);
    if (provider && (await auth(provider, options)) === 'AUTHORIZED') return;
    const command = ctx.get('interact')?.canAsk ? `/mcp login ${name}` : `dsh mcp login ${name}`;
    throw new DshError('MCP_LOGIN', `it needs a login. Run "${command}"`);
  }

  return {
    token: () => Promise.resolve(store.read()?.tokens?.access_token),
    // A refresh token may be good for one use only.
    onUnauthorized: ({ response }) => (renewing ??= renew(response).finally(() => (renewing = undefined))),
  };
}
