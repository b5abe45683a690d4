package io.lineageauth;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The one digest that this package takes. */
final class Sha256 {
  private Sha256() {}

  static byte[] of(byte[] data) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(data);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
