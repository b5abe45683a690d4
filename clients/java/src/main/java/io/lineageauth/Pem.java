package io.lineageauth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.util.Base64URL;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.interfaces.ECPrivateKey;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.ECFieldFp;
import java.security.spec.ECParameterSpec;
import java.security.spec.EllipticCurve;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.edec.EdECObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.math.ec.ECCurve;
import org.bouncycastle.math.ec.ECPoint;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/** Private keys and certificates in PEM. */
final class Pem {
  private static final String LABEL = "(?:RSA |EC |ENCRYPTED )?PRIVATE KEY";
  private static final Pattern BEGINNING = Pattern.compile("BEGIN " + LABEL);
  private static final Pattern BLOCK =
      Pattern.compile("(?s)-----BEGIN (" + LABEL + ")-----(.*?)-----END");
  private static final Pattern HEADER = Pattern.compile("(Proc-Type|DEK-Info): *\\S+");
  private static final Pattern CIPHER = Pattern.compile("DEK-Info: *([\\w-]+),(\\w+)");

  private Pem() {}

  static boolean holdsPrivateKey(String text) {
    return BEGINNING.matcher(text).find();
  }

  /** Reads PKCS#8, PKCS#1 and SEC1. {@code password} may be null. */
  static JWK privateKey(String text, Secret password) throws IOException, GeneralSecurityException {
    Matcher block = BLOCK.matcher(text.replace("\\r", "").replace("\\n", "\n"));
    if (!block.find()) {
      throw new EOFException();
    }
    // Variables and form fields drop or change the line breaks, so none is relied on.
    String label = block.group(1);
    byte[] der =
        Base64.getDecoder()
            .decode(HEADER.matcher(block.group(2)).replaceAll("").replaceAll("\\s", ""));
    Matcher cipher = CIPHER.matcher(block.group(2));
    if (cipher.find()) {
      return toJwk(
          label, EncryptedPem.openTraditional(der, cipher.group(1), cipher.group(2), password));
    }
    return toJwk(
        label,
        label.startsWith("ENCRYPTED")
            ? EncryptedPem.openPkcs8(der, password)
            : ASN1Sequence.getInstance(der));
  }

  /** The certificates in the file that a setting names: at least one. */
  static List<Certificate> certificates(String setting, String path) {
    String text = Secrets.fromFile(setting, path).reveal();
    List<Certificate> found = new ArrayList<>();
    // One block at a time, as the file may hold the key too.
    Matcher block =
        Pattern.compile("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----").matcher(text);
    try {
      while (block.find()) {
        InputStream pem = new ByteArrayInputStream(block.group().getBytes(UTF_8));
        found.add(CertificateFactory.getInstance("X.509").generateCertificate(pem));
      }
    } catch (CertificateException e) {
      found.clear();
    }
    if (found.isEmpty()) {
      throw new ConfigException(
          "%s (%s) is not a PEM certificate. Check the file.", setting, Secrets.shownPath(path));
    }
    return found;
  }

  private static JWK toJwk(String label, ASN1Sequence key)
      throws IOException, GeneralSecurityException {
    if (label.startsWith("RSA")) {
      AlgorithmIdentifier rsa =
          new AlgorithmIdentifier(PKCSObjectIdentifiers.rsaEncryption, DERNull.INSTANCE);
      return toJwk(new PrivateKeyInfo(rsa, key));
    }
    if (label.startsWith("EC")) {
      ASN1Encodable curve =
          org.bouncycastle.asn1.sec.ECPrivateKey.getInstance(key).getParametersObject();
      return toJwk(
          new PrivateKeyInfo(
              new AlgorithmIdentifier(X9ObjectIdentifiers.id_ecPublicKey, curve), key));
    }
    return toJwk(PrivateKeyInfo.getInstance(key));
  }

  /** Derives the public half, which a PEM need not hold. */
  private static JWK toJwk(PrivateKeyInfo info) throws IOException, GeneralSecurityException {
    ASN1ObjectIdentifier kind = info.getPrivateKeyAlgorithm().getAlgorithm();
    PKCS8EncodedKeySpec encoded = new PKCS8EncodedKeySpec(info.getEncoded());
    if (kind.equals(PKCSObjectIdentifiers.rsaEncryption)) {
      RSAPrivateCrtKey key =
          (RSAPrivateCrtKey) KeyFactory.getInstance("RSA").generatePrivate(encoded);
      return new RSAKey.Builder(
              Base64URL.encode(key.getModulus()), Base64URL.encode(key.getPublicExponent()))
          .privateKey(key)
          .build();
    }
    if (kind.equals(EdECObjectIdentifiers.id_Ed25519)) {
      byte[] seed = ASN1OctetString.getInstance(info.parsePrivateKey()).getOctets();
      byte[] point = new byte[Ed25519.PUBLIC_KEY_SIZE];
      Ed25519.generatePublicKey(seed, 0, point, 0);
      return new OctetKeyPair.Builder(Curve.Ed25519, Base64URL.encode(point))
          .d(Base64URL.encode(seed))
          .build();
    }
    Curve curve = Curve.forOID(String.valueOf(info.getPrivateKeyAlgorithm().getParameters()));
    if (!kind.equals(X9ObjectIdentifiers.id_ecPublicKey) || !SigningKey.CURVES.containsKey(curve)) {
      throw SigningKey.unsupported();
    }
    ECPrivateKey key = (ECPrivateKey) KeyFactory.getInstance("EC").generatePrivate(encoded);
    ECPoint point = generator(key.getParams()).multiply(key.getS()).normalize();
    Base64URL x = Base64URL.encode(point.getXCoord().getEncoded());
    Base64URL y = Base64URL.encode(point.getYCoord().getEncoded());
    return new ECKey.Builder(curve, x, y).privateKey(key).build();
  }

  private static ECPoint generator(ECParameterSpec spec) {
    EllipticCurve curve = spec.getCurve();
    BigInteger prime = ((ECFieldFp) curve.getField()).getP();
    return new ECCurve.Fp(
            prime,
            curve.getA(),
            curve.getB(),
            spec.getOrder(),
            BigInteger.valueOf(spec.getCofactor()))
        .createPoint(spec.getGenerator().getAffineX(), spec.getGenerator().getAffineY());
  }
}
