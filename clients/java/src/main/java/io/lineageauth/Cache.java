package io.lineageauth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.util.Base64URL;
import java.util.HashMap;
import java.util.Map;

/** One {@link CacheEntry} for each credential, shared by all the providers of a JVM. */
final class Cache {
  static final Cache JVM = new Cache();

  private final Map<String, CacheEntry> entries = new HashMap<>();

  /** The entry for everything that is {@code shaping} a token. Its name reveals none of that. */
  synchronized CacheEntry entry(String grant, Secret shaping, Deadline deadline) {
    double now = deadline.clock.now();
    // Each rotation of a secret leaves an entry behind.
    entries.values().removeIf(entry -> entry.isSpent(now));
    String name = grant + Base64URL.encode(Sha256.of(shaping.reveal().getBytes(UTF_8)));
    CacheEntry entry = entries.computeIfAbsent(name, key -> new CacheEntry());
    entry.keepUntil(now + deadline.left());
    return entry;
  }

  synchronized int size() {
    return entries.size();
  }
}
