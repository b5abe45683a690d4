import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineageClient;
import io.openlineage.client.OpenLineageClientException;
import io.openlineage.client.OpenLineageClientUtils;
import io.openlineage.client.OpenLineageConfig;
import io.openlineage.client.transports.HttpConfig;
import io.openlineage.client.transports.HttpTransport;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.time.ZonedDateTime;
import java.util.UUID;

/**
 * Uses the built jar through plain openlineage-java, for the integration tests. Each line of input
 * is "token" or "emit" and a config as JSON. Each line of output is a bearer, "sent" or an error.
 */
public final class Driver {
  private Driver() {}

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] command = line.split(" ", 2);
      try {
        HttpConfig config = load(command[1]);
        System.out.println(command[0].equals("token") ? config.getAuth().getToken() : emit(config));
      } catch (OpenLineageClientException e) {
        System.out.println("error: " + e.getMessage().replace('\n', ' '));
      }
    }
  }

  static HttpConfig load(String json) {
    InputStream text = new ByteArrayInputStream(json.getBytes(UTF_8));
    return (HttpConfig)
        OpenLineageClientUtils.loadOpenLineageConfigJson(
                text, new TypeReference<OpenLineageConfig<?>>() {})
            .getTransportConfig();
  }

  private static String emit(HttpConfig config) throws Exception {
    OpenLineage model = new OpenLineage(URI.create("urn:test"));
    OpenLineageClient client = new OpenLineageClient(new HttpTransport(config));
    try {
      client.emit(
          model
              .newRunEventBuilder()
              .eventType(OpenLineage.RunEvent.EventType.COMPLETE)
              .eventTime(ZonedDateTime.now())
              .run(model.newRunBuilder().runId(UUID.randomUUID()).build())
              .job(model.newJobBuilder().namespace("tests").name("job").build())
              .build());
      return "sent";
    } finally {
      client.close();
    }
  }
}
