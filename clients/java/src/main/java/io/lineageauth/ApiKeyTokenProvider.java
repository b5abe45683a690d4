package io.lineageauth;

/** A static token that stays out of the config, and follows rotation. */
public final class ApiKeyTokenProvider extends Provider {
  public ApiKeyTokenProvider() {
    super("apiKey");
  }

  /** A key never expires, so neither the cache nor the last key may stand in for its file. */
  @Override
  Token token() {
    return fetch(settings(), new Deadline(clock, 0));
  }

  @Override
  Token fetch(Settings settings, Deadline deadline) {
    String key = settings.<Secret>require("apiKey").reveal().replaceFirst("(?i)^bearer +", "");
    if (!Token.fitsAHeader(key)) {
      throw new ConfigException(
          "apiKey cannot go into a header: it holds a space, a line break or a character "
              + "outside ASCII. Give the key alone.");
    }
    return new Token(new Secret(key), deadline.clock.now(), Double.POSITIVE_INFINITY);
  }
}
