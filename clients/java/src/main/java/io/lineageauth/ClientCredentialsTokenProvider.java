package io.lineageauth;

import java.util.Collections;
import java.util.Map;

/** OAuth 2 client credentials (RFC 6749, section 4.4). */
public final class ClientCredentialsTokenProvider extends Provider {
  public ClientCredentialsTokenProvider() {
    super(Names.OAUTH, Names.CLIENT);
  }

  @Override
  Token fetch(Settings settings, Deadline deadline) {
    String method = ClientAuth.methodOf(settings, "client_secret_basic");
    if (method.equals("none")) {
      throw new ConfigException(
          "clientAuthMethod none is for token exchange. Remove it, and give a credential.");
    }
    Map<String, Object> grant = Collections.singletonMap("grant_type", "client_credentials");
    return OAuth.requestToken(settings, deadline, method, grant, "");
  }
}
