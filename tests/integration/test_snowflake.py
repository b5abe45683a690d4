"""Our Snowflake token beside openssl and Snowflake's own connector."""

import json
import subprocess
from pathlib import Path

import jwt

from lineage_auth import SnowflakeTokenProvider
from support import keyforms, tools, vectors

CONNECTOR = """
import json, sys
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from snowflake.connector.auth.keypair import AuthByKeyPair
key = load_pem_private_key(open("key.pem", "rb").read(), None)
for case in json.load(sys.stdin):
    print(AuthByKeyPair(key).prepare(account=case["account"], user=case["user"]))
"""


def claims(token):
    found = jwt.decode(token, keyforms.generated("rsa").public_key(), ["RS256"])
    return found | {"iat": 0, "exp": found["exp"] - found["iat"]}


def ours(account, user):
    Path("key.pem").write_text(keyforms.written("rsa", "pkcs8"))
    return claims(
        SnowflakeTokenProvider({"account": account, "user": user, "credentialFile": "key.pem"}).get_bearer()[7:]
    )


def test_the_fingerprint_is_openssls():
    issuer = ours("a", "u")["iss"]
    command = "openssl rsa -in key.pem -pubout -outform DER | openssl dgst -sha256 -binary | openssl enc -base64"
    assert issuer == "A.U.SHA256:" + subprocess.check_output(command, shell=True, text=True).strip()


def test_the_claims_are_the_connectors():
    cases = vectors.load("grants", "snowflake")
    expected = [ours(case["account"], case["user"]) for case in cases]
    # From version 5 the signing is in native code, and only a login reaches it.
    python = tools.venv("snowflake", "snowflake-connector-python<5") / "python"
    tokens = subprocess.check_output([python, "-c", CONNECTOR], input=json.dumps(cases), text=True).split()
    assert list(map(claims, tokens)) == expected
