package io.lineageauth;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A clock that tests move. Sleeping moves it too. */
final class FakeClock extends Clock {
  static final double START = 1_800_000_000;

  final List<Double> slept = new CopyOnWriteArrayList<>();
  volatile double time = START;

  @Override
  double now() {
    return time;
  }

  @Override
  double monotonic() {
    return time - START;
  }

  @Override
  void sleep(double seconds) {
    slept.add(seconds);
    time += seconds;
  }
}
