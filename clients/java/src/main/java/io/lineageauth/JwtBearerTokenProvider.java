package io.lineageauth;

import io.lineageauth.KeyFile.Vendor;
import java.util.Map;
import java.util.function.Supplier;

/** Signs an assertion, and trades it for a token (RFC 7523). */
public final class JwtBearerTokenProvider extends Provider {
  private static final String REMEDY =
      "Check that the key is active at the identity provider, "
          + "and check issuer and assertionAudience.";

  public JwtBearerTokenProvider() {
    super(Names.OAUTH, "issuer subject targetAudience");
  }

  @Override
  Token fetch(Settings settings, Deadline deadline) {
    SigningKey key = new SigningKey(settings);
    Vendor vendor = key.file.vendor;
    Map<String, Object> claims = key.identity();
    String scope = settings.get("scope", vendor == Vendor.ZITADEL ? "openid" : null);
    boolean wantsIdToken = settings.has("targetAudience");
    if (vendor == Vendor.GOOGLE && settings.has("scope") == wantsIdToken) {
      throw new ConfigException(
          "A Google key needs scope (for an access token) or targetAudience (for an ID token). "
              + "Set one.");
    }
    if (wantsIdToken) {
      claims.put("target_audience", settings.require("targetAudience"));
    } else if (vendor == Vendor.GOOGLE) {
      claims.put("scope", scope);
    }

    String url =
        key.get("tokenEndpoint") != null && !settings.has("issuerUrl")
            ? (String) key.get("tokenEndpoint")
            : Discovery.tokenEndpoint(settings, deadline, false);
    Endpoint endpoint = new Endpoint(url, settings, deadline);
    String issuer = Url.withoutEndSlash(settings.get("issuerUrl", endpoint.url.origin()));
    claims.put("aud", settings.get("assertionAudience", vendor == Vendor.ZITADEL ? issuer : url));

    Supplier<Request> request =
        () ->
            new Request()
                .field("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
                .field("assertion", Assertions.sign(key, key.header(), claims, deadline.clock))
                .field("scope", vendor == Vendor.GOOGLE ? null : scope);
    return endpoint.requestToken(request, wantsIdToken ? "id_token" : "access_token", REMEDY);
  }
}
