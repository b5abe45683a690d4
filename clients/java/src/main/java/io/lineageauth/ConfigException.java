package io.lineageauth;

/** A setting, or something that it names, is missing or wrong. */
final class ConfigException extends LineageAuthException {
  private static final long serialVersionUID = 1;

  ConfigException(String format, Object... arguments) {
    super(format, arguments);
  }
}
