package io.lineageauth;

/** A server could not be reached in time, or asked us to come back later. */
class UnavailableException extends LineageAuthException {
  private static final long serialVersionUID = 1;

  /** The seconds that the server asked us to wait, or null. */
  final Double retryAfter;

  UnavailableException(String format, Object... arguments) {
    this(null, format, arguments);
  }

  UnavailableException(Double retryAfter, String format, Object... arguments) {
    super(format, arguments);
    this.retryAfter = retryAfter;
  }
}
