package io.lineageauth;

/** Finds the token endpoint: as given, or from the issuer's metadata. */
final class Discovery {
  private Discovery() {}

  static String tokenEndpoint(Settings settings, Deadline deadline, boolean mutualTls) {
    if (settings.has("tokenEndpoint")) {
      return settings.require("tokenEndpoint");
    }
    if (!settings.has("issuerUrl")) {
      throw new ConfigException(
          "tokenEndpoint is not set. Add tokenEndpoint or issuerUrl to the auth block.");
    }
    String issuer = Url.withoutEndSlash(settings.require("issuerUrl"));
    Url url = new Url("issuerUrl", issuer);
    String openId = issuer + "/.well-known/openid-configuration";
    String rfc8414 =
        url.origin() + "/.well-known/oauth-authorization-server" + url.uri.getRawPath();

    Answer answer = new Endpoint(openId, settings, deadline).call(Request::new);
    if (!isDocument(answer)) {
      answer = new Endpoint(rfc8414, settings, deadline).call(Request::new);
    }
    if (!isDocument(answer)) {
      throw new RefusedException(
          "%s has no discovery document: it answered %s. Check issuerUrl, or set tokenEndpoint.",
          url, answer.describe());
    }
    if (!Url.withoutEndSlash(String.valueOf(answer.get("issuer"))).equals(issuer)) {
      throw new RefusedException(
          "%s names another issuer (%s). "
              + "Set issuerUrl to that one if you trust it, or set tokenEndpoint.",
          answer.url, answer.quote(answer.get("issuer")));
    }
    Object alias = Json.members(answer.get("mtls_endpoint_aliases")).get("token_endpoint");
    return String.valueOf(mutualTls && alias != null ? alias : answer.get("token_endpoint"));
  }

  private static boolean isDocument(Answer answer) {
    return answer.status == 200 && answer.get("token_endpoint") != null;
  }
}
