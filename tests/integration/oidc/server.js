// oidc-provider on loopback, configured by the JSON file that is its argument.
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import * as jose from 'jose';
import Provider, { errors } from 'oidc-provider';

const config = JSON.parse(fs.readFileSync(process.argv[2]));
const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
const EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange';
const resourceServer = { scope: 'lineage', audience: config.audience, accessTokenFormat: 'jwt', jwt: { sign: { alg: 'RS256' } } };
const peer = (ctx) => ctx.socket.getPeerX509Certificate?.();

const provider = new Provider(config.url, {
  clients: config.clients.map((client) => ({
    grant_types: ['client_credentials', JWT_BEARER, EXCHANGE], redirect_uris: [], response_types: [], ...client,
  })),
  jwks: { keys: [config.key] },
  scopes: ['openid', 'lineage'],
  ttl: { ClientCredentials: config.lifetime },
  clientAuthMethods: ['client_secret_basic', 'client_secret_post', 'private_key_jwt', 'tls_client_auth', 'none'],
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      defaultResource: () => config.audience,
      getResourceServerInfo(ctx, resource) {
        if (resource !== config.audience) throw new errors.InvalidTarget();
        return resourceServer;
      },
    },
    mTLS: {
      enabled: true,
      tlsClientAuth: true,
      getCertificate: peer,
      certificateAuthorized: (ctx) => ctx.socket.authorized,
      certificateSubjectMatches: (ctx, _, expected) => peer(ctx).subject === expected,
    },
  },
});

// The two grants that oidc-provider leaves to its user: jose verifies the JWT against the workload's keys.
const workloadKeys = jose.createLocalJWKSet(config.workloadJwks);
const seen = new Set();
function trade(parameter, audience, once) {
  return async (ctx, next) => {
    const { payload } = await jose
      .jwtVerify(ctx.oidc.params[parameter], workloadKeys, { audience, requiredClaims: ['exp', 'sub', 'iss'] })
      .catch((error) => { throw new errors.InvalidGrant(error.message); });
    if (once && seen.has(payload.jti)) throw new errors.InvalidGrant('replayed');
    seen.add(payload.jti);
    const token = await new jose.SignJWT({ sub: payload.sub, aud: config.audience, iss: config.url })
      .setProtectedHeader({ alg: 'RS256', kid: config.key.kid })
      .setExpirationTime(`${config.lifetime}s`)
      .sign(await jose.importJWK(config.key, 'RS256'));
    ctx.body = { access_token: token, token_type: 'Bearer', expires_in: config.lifetime };
    await next();
  };
}
provider.registerGrantType(JWT_BEARER, trade('assertion', `${config.url}/token`, true), ['assertion', 'scope']);
provider.registerGrantType(EXCHANGE, trade('subject_token', undefined, false), ['subject_token', 'subject_token_type']);

const serve = provider.callback();
async function handle(request, response) {
  if (request.url === '/token') {
    fs.appendFileSync(config.requestLog, '.');
    // RFC 7523 needs no client, but oidc-provider does: such a request counts as the public one's.
    const chunks = await request.toArray();
    request.body = Buffer.concat(chunks).toString();
    if (new URLSearchParams(request.body).get('grant_type') === JWT_BEARER) request.body += '&client_id=public';
  }
  serve(request, response);
}
const tls = config.tls && {
  ...Object.fromEntries(Object.entries(config.tls).map(([name, path]) => [name, fs.readFileSync(path)])),
  requestCert: true,
  rejectUnauthorized: false,
};
(tls ? https.createServer(tls, handle) : http.createServer(handle)).listen(config.port, '127.0.0.1');
