package io.lineageauth;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the secrets that Spark would show in its UI and its event log. */
final class Spark {
  private static final boolean PRESENT =
      Spark.class.getResource("/org/apache/spark/SparkConf.class") != null;

  /** The default of spark.redaction.regex. */
  private static final Pattern REDACTED =
      Pattern.compile("(?i)secret|password|token|access[.]?key");

  private Spark() {}

  /** A warning for each inline secret in {@code block} whose name Spark does not take for one. */
  static Stream<String> exposedSecrets(Map<String, Object> block, Names names) {
    return block.keySet().stream()
        .filter(
            spelling ->
                PRESENT && !block.get(spelling).equals("") && !REDACTED.matcher(spelling).find())
        .map(names::find)
        .filter(Kinds.SECRETS::contains)
        .map(
            name ->
                String.format(
                    "%s is given inline. As a Spark setting it shows in the Spark UI and the event log, "
                        + "since Spark does not redact that name. Use %1$sFile or %1$sEnv.",
                    name));
  }
}
