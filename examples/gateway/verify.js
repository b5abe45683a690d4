// Verifies an ES256 service-key token, which is what `lineage-auth keygen` makes by default.
import fs from 'fs';

const MAX_LIFETIME = 3600;
// Debian 12's njs cannot import a JWK. Every P-256 public key in SPKI form is this, then x, then y.
const P256_SPKI_PREFIX = Buffer.from('3059301306072a8648ce3d020106082a8648ce3d03010703420004', 'hex');
const decode = (part) => JSON.parse(Buffer.from(part, 'base64url').toString());

// Read for each request, so that adding or deleting a key file needs no reload.
function findKey(folder, kid) {
    return fs.readdirSync(folder)
        .filter((name) => name.endsWith('.jwks.json'))
        .reduce((all, name) => all.concat(JSON.parse(fs.readFileSync(`${folder}/${name}`, 'utf8')).keys), [])
        .find((key) => key.kid === kid);
}

// Why the request is refused, or null.
async function refusal(r) {
    const parts = /^Bearer (([\w-]+)\.([\w-]+))\.([\w-]+)$/.exec(r.headersIn.Authorization || '');
    if (!parts) return 'no bearer token';
    const header = decode(parts[2]);
    if (header.alg !== 'ES256') return 'not ES256';
    const jwk = findKey(r.variables.lineage_keys, header.kid);
    if (!jwk) return 'unknown key';

    const spki = Buffer.concat([P256_SPKI_PREFIX, Buffer.from(jwk.x, 'base64url'), Buffer.from(jwk.y, 'base64url')]);
    const key = await crypto.subtle.importKey('spki', spki, { name: 'ECDSA', namedCurve: 'P-256' }, false, ['verify']);
    const signature = Buffer.from(parts[4], 'base64url');
    if (signature.length !== 64) return 'bad signature';
    const valid = await crypto.subtle.verify({ name: 'ECDSA', hash: 'SHA-256' }, key, signature, Buffer.from(parts[1]));
    if (!valid) return 'bad signature';

    const claims = decode(parts[3]);
    const left = claims.exp - Date.now() / 1000;
    if (!(left > 0)) return 'expired';
    if (left > MAX_LIFETIME) return 'lasts too long';
    if (claims.iss !== r.variables.lineage_issuer) return 'another issuer';
    if (![].concat(claims.aud).includes(r.variables.lineage_audience)) return 'another audience';
    return null;
}

async function check(r) {
    let reason;
    try {
        reason = await refusal(r);
    } catch (error) {
        reason = `malformed token or key file (${error.name})`;
    }
    if (reason) r.error(`lineage token refused: ${reason}`);
    r.return(reason ? 401 : 204);
}

export default { check };
