package io.lineageauth;

/** A number of seconds that several steps share. */
final class Deadline {
  final Clock clock;
  final double seconds;
  private final double end;

  Deadline(Clock clock, double seconds) {
    this.clock = clock;
    this.seconds = seconds;
    this.end = clock.monotonic() + seconds;
  }

  double left() {
    return Math.max(0, end - clock.monotonic());
  }

  long nanosLeft() {
    return (long) Math.ceil(left() * 1e9);
  }

  Deadline atMost(double limit) {
    return new Deadline(clock, Math.min(limit, left()));
  }
}
