import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads fight over short sections, while garbage keeps the locks moving. Prints the sections
 * passed in a second, and the process's nanoseconds of CPU time for each.
 *
 * <p>Arguments: SECONDS [monitor|reentrant|fair] [virtual]. By default it takes each kind in turn.
 */
public final class LockStorm {
    private static final int THREADS = 8;
    private static final int STEPS = 200;
    private static final String[] KINDS = {"monitor", "reentrant", "fair"};

    private static volatile Object monitor = new Object();
    private static volatile ReentrantLock reentrant = new ReentrantLock();
    private static volatile ReentrantLock fair = new ReentrantLock(true);
    private static volatile Object garbage;
    private static volatile boolean isOver;

    private static void pass(String kind) {
        if (kind == KINDS[0]) {
            synchronized (monitor) {
                Workload.spin(STEPS);
            }
            return;
        }
        ReentrantLock lock = kind == KINDS[1] ? reentrant : fair;
        lock.lock();
        Workload.spin(STEPS);
        lock.unlock();
    }

    private static long fight(String[] kinds) {
        long passes = 0;
        for (; !isOver; passes++) {
            pass(kinds[(int) (passes / 1000 % kinds.length)]);
            garbage = new byte[256];
        }
        return passes;
    }

    private static long processCpuNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    public static void main(String[] arguments) throws Exception {
        String[] chosen =
                Arrays.stream(KINDS).filter(Arrays.asList(arguments)::contains).toArray(String[]::new);
        String[] kinds = chosen.length > 0 ? chosen : KINDS;
        ThreadFactory factory = Waiting.threads(arguments);
        long[] passes = new long[THREADS];
        Thread[] threads = new Thread[THREADS];
        long cpuStart = processCpuNanos();
        long start = System.nanoTime();
        for (int i = 0; i < THREADS; i++) {
            int index = i;
            threads[i] = factory.newThread(() -> passes[index] = fight(kinds));
            threads[i].start();
        }
        while (System.nanoTime() - start < Workload.budgetNanos(arguments)) {
            Thread.sleep(100);
            monitor = new Object();
            reentrant = new ReentrantLock();
            fair = new ReentrantLock(true);
        }
        isOver = true;
        for (Thread thread : threads) {
            thread.join();
        }
        long elapsed = System.nanoTime() - start;
        long cpu = processCpuNanos() - cpuStart;
        long total = Math.max(1, Arrays.stream(passes).sum());
        System.out.println(total * 1_000_000_000 / elapsed + " " + cpu / total);
    }
}
