package io.lineageauth;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Typed values under their documented names. */
final class Settings {
  private static final List<String> SHAPING_BY_CONTENT =
      Arrays.asList("clientCertPath", "clientKeyPath", "assertionCertPath");

  /** The process's variables. */
  final Map<String, String> environment;

  private final Map<String, Object> values = new TreeMap<>();
  private final Map<String, String> files = new HashMap<>();

  /** Reads {@code block}, and the secrets that its File and Env forms name. */
  Settings(
      Map<String, Object> block,
      Names names,
      Map<String, String> environment,
      Consumer<String> warn) {
    this.environment = environment;
    for (String spelling : block.keySet()) {
      if (names.find(spelling) == null && !Names.fold(spelling).equals("type")) {
        warn.accept(names.unknown(spelling));
      }
    }
    block.forEach((spelling, raw) -> add(names.find(spelling), raw));
    if (has("connId")) {
      throw new ConfigException(
          "connId names an Airflow Connection, which Java cannot read. "
              + "Remove it, and give each secret in its File or Env form.");
    }
    values.keySet().removeIf(name -> name.startsWith("cache")); // a JVM's cache is its memory
    Kinds.SECRETS.forEach(this::readSecret);
  }

  boolean has(String name) {
    return values.containsKey(name);
  }

  /** {@code T} is the type that {@link Kinds} gives to this name. */
  @SuppressWarnings("unchecked")
  <T> T get(String name, T fallback) {
    return (T) values.getOrDefault(name, fallback);
  }

  <T> T require(String name) {
    if (!has(name)) {
      throw new ConfigException(
          "%s is not set. Add %s to the auth block.", name, String.join(" or ", Names.forms(name)));
    }
    return get(name, null);
  }

  /** The file that a secret was read from, or nothing. */
  String fileOf(String secret) {
    return files.getOrDefault(secret, "");
  }

  /** All that shapes a token, secrets included. No new setting can be forgotten here. */
  Secret shaping() {
    Map<String, Object> shaping = new TreeMap<>(values);
    shaping.remove("timeout");
    SHAPING_BY_CONTENT.forEach(
        name ->
            shaping.computeIfPresent(name, (key, path) -> Secrets.fromFile(name, (String) path)));
    shaping.replaceAll(
        (name, value) -> value instanceof Secret ? ((Secret) value).reveal() : value);
    return new Secret(Json.write(shaping));
  }

  Set<String> names() {
    return Collections.unmodifiableSet(values.keySet());
  }

  private void add(String name, Object raw) {
    if (name == null || raw == null || raw.equals("") || raw.equals(Collections.emptyList())) {
      return;
    }
    Object value = Kinds.convert(name, raw);
    if (!value.equals("") && !values.computeIfAbsent(name, key -> value).equals(value)) {
      throw new ConfigException(
          "%s is given twice, in two spellings with different values. Remove one.", name);
    }
  }

  private void readSecret(String name) {
    List<String> given = Names.forms(name).stream().filter(this::has).collect(Collectors.toList());
    if (given.size() > 1) {
      throw new ConfigException("%s are both set. Keep one.", String.join(" and ", given));
    }
    String file = (String) values.remove(name + "File");
    String variable = (String) values.remove(name + "Env");
    if (file != null) {
      files.put(name, file);
      values.put(name, Secrets.fromFile(name + "File", file));
    } else if (variable != null) {
      values.put(name, Secrets.fromEnv(name + "Env", variable, environment));
    }
  }
}
