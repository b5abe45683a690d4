package io.lineageauth;

/** Time in seconds, in one place so that tests can replace it. */
class Clock {
  static final Clock SYSTEM = new Clock();

  double now() {
    return System.currentTimeMillis() * 1e-3;
  }

  double monotonic() {
    return System.nanoTime() * 1e-9;
  }

  void sleep(double seconds) {
    try {
      Thread.sleep(Math.round(seconds * 1000));
    } catch (InterruptedException e) {
      throw LineageAuthException.interrupted();
    }
  }
}
