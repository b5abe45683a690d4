package io.lineageauth;

import java.util.LinkedHashMap;
import java.util.Map;

/** Trades a workload's own token for one that the backend takes (RFC 8693). */
public final class TokenExchangeTokenProvider extends Provider {
  public TokenExchangeTokenProvider() {
    super(Names.OAUTH, Names.CLIENT, "subjectToken subjectTokenType requestedTokenType");
  }

  @Override
  Token fetch(Settings settings, Deadline deadline) {
    Map<String, Object> grant = new LinkedHashMap<>();
    grant.put("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
    grant.put("subject_token", ClientAuth.unexpired(settings, "subjectToken", deadline.clock));
    grant.put(
        "subject_token_type",
        settings.get("subjectTokenType", "urn:ietf:params:oauth:token-type:jwt"));
    grant.put("requested_token_type", settings.get("requestedTokenType", null));
    String hint = " Check that the identity provider trusts the issuer of subjectToken.";
    return OAuth.requestToken(
        settings, deadline, ClientAuth.methodOf(settings, "none"), grant, hint);
  }
}
