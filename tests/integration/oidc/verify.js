// Verifies the JWT on standard input with jose, and prints it. Arguments: JWKS file, issuer, audience.
import fs from 'node:fs';
import * as jose from 'jose';

const [file, issuer, audience] = process.argv.slice(2);
const keys = jose.createLocalJWKSet(JSON.parse(fs.readFileSync(file)));
const { payload, protectedHeader } = await jose.jwtVerify(fs.readFileSync(0, 'utf8'), keys, { issuer, audience });
const thumbprint = await jose.calculateJwkThumbprint(keys.jwks().keys[0]);
console.log(JSON.stringify({ payload, header: protectedHeader, thumbprint }));
