package io.lineageauth;

/** A server answered, and refused us or gave an answer that we refuse. */
final class RefusedException extends LineageAuthException {
  private static final long serialVersionUID = 1;

  RefusedException(String format, Object... arguments) {
    super(format, arguments);
  }
}
