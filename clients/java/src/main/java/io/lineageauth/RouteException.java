package io.lineageauth;

/** TLS or proxy trouble, which a retry will not mend. */
final class RouteException extends UnavailableException {
  private static final long serialVersionUID = 1;

  RouteException(String format, Object... arguments) {
    super(format, arguments);
  }
}
