import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Threads wait for work, a latch, a future and a notification, but never for long for a lock. */
public final class Idle {
    private static void awaitOthers(long millis) {
        Object signal = new Object();
        try {
            new CountDownLatch(1).await(millis / 3, TimeUnit.MILLISECONDS);
            synchronized (signal) {
                signal.wait(millis / 3);
            }
            new CompletableFuture<>().get(millis / 3, TimeUnit.MILLISECONDS);
        } catch (Exception timeout) {
            Workload.sink++;
        }
    }

    public static void main(String[] arguments) throws Exception {
        long millis = Workload.budgetNanos(arguments) / 1_000_000;
        ThreadFactory threads = Waiting.threads(arguments);
        ExecutorService[] pools = {
            Executors.newFixedThreadPool(1, threads),
            Executors.newCachedThreadPool(threads),
            Executors.newScheduledThreadPool(1, threads),
            new ForkJoinPool(1),
        };
        for (ExecutorService pool : pools) {
            pool.submit(() -> Workload.spin(1)).get();
        }
        Thread waiter = threads.newThread(() -> awaitOthers(millis));
        waiter.start();
        waiter.join();
        System.exit(0);
    }
}
