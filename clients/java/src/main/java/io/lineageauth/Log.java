package io.lineageauth;

import org.slf4j.LoggerFactory;

/** Writes to the host's log. Nothing but warnings is ever logged. */
final class Log {
  private Log() {}

  static void warn(String message) {
    LoggerFactory.getLogger("io.lineageauth").warn(message);
  }
}
