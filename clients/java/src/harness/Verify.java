import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.RSAKey;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/**
 * Prints whether the JWT on standard input is signed by the key in each JWKS file that is named.
 */
public final class Verify {
  private Verify() {}

  public static void main(String[] files) throws Exception {
    String token = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    for (String file : files) {
      System.out.println(
          isSigned(JWSObject.parse(token), JWKSet.load(new File(file)).getKeys().get(0)));
    }
  }

  private static boolean isSigned(JWSObject jwt, JWK key) throws JOSEException {
    if (key instanceof OctetKeyPair) {
      byte[] input = jwt.getSigningInput();
      return Ed25519.verify(
          jwt.getSignature().decode(),
          0,
          key.toOctetKeyPair().getDecodedX(),
          0,
          input,
          0,
          input.length);
    }
    return jwt.verify(
        key instanceof RSAKey
            ? new RSASSAVerifier(key.toRSAKey())
            : new ECDSAVerifier(key.toECKey()));
  }
}
