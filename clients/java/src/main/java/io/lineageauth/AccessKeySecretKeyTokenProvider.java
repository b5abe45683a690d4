package io.lineageauth;

import java.util.LinkedHashMap;
import java.util.Map;

/** Trades an Acceldata ADOC key pair for a token. */
public final class AccessKeySecretKeyTokenProvider extends Provider {
  private static final String PATH = "/admin/api/onboarding/token-exchange?grant_type=api_keys";
  private static final String REMEDY =
      "Check accessKey and secretKey, and that they have not expired.";

  public AccessKeySecretKeyTokenProvider() {
    super(Names.CALLS_OUT, "accessKey secretKey url tokenEndpoint clientId");
  }

  @Override
  Token fetch(Settings settings, Deadline deadline) {
    Map<String, Object> body = new LinkedHashMap<>();
    body.put("clientId", settings.get("clientId", "acceldata-app"));
    body.put("accessKey", settings.require("accessKey"));
    body.put("secretKey", settings.require("secretKey"));
    String url =
        settings.has("tokenEndpoint")
            ? settings.require("tokenEndpoint")
            : Url.withoutEndSlash(settings.require("url")) + PATH;
    return new Endpoint(url, settings, deadline)
        .requestToken(() -> new Request().json(body), "access_token", REMEDY);
  }
}
