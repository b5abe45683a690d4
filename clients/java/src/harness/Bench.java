import io.openlineage.client.transports.TokenProvider;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Prints the nanoseconds that a warm getToken() takes: the median round, with all threads' calls
 * counted against the wall clock. Arguments: the number of threads, and a config as JSON.
 */
public final class Bench {
  private static final int WARM_UP_ROUNDS = 4;
  private static final int ROUNDS = 7;
  private static final long ROUND_NANOS = 200_000_000;
  private static final int BATCH = 1000;

  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    int threads = Integer.parseInt(arguments[0]);
    TokenProvider provider = Driver.load(arguments[1]).getAuth();
    int length = provider.getToken().length();
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    double[] nanos = new double[WARM_UP_ROUNDS + ROUNDS];
    for (int round = 0; round < nanos.length; round++) {
      long start = System.nanoTime();
      Callable<Long> work = () -> charactersUntil(provider, start + ROUND_NANOS);
      long calls = 0;
      for (Future<Long> characters : pool.invokeAll(Collections.nCopies(threads, work))) {
        calls += characters.get() / length;
      }
      nanos[round] = (double) (System.nanoTime() - start) / calls;
    }
    pool.shutdown();
    Arrays.sort(nanos, WARM_UP_ROUNDS, nanos.length);
    System.out.println(nanos[WARM_UP_ROUNDS + ROUNDS / 2]);
  }

  /** Calls are counted by their results, so that the compiler cannot drop them. */
  private static long charactersUntil(TokenProvider provider, long end) {
    long characters = 0;
    while (System.nanoTime() < end) {
      for (int i = 0; i < BATCH; i++) {
        characters += provider.getToken().length();
      }
    }
    return characters;
  }
}
