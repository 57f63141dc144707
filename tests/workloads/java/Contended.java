import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * For each kind of lock, one thread holds it while another waits and times its own wait. Prints
 * each kind's name and its nanoseconds of waiting.
 *
 * <p>Arguments: SECONDS [virtual] [spinning] [told]. Holders sleep unless they are "spinning", and
 * only then can be virtual too. With "told" it begins at a line of input, and ends at another.
 */
public final class Contended {
    private static final long HOLD_NANOS = 100_000_000;

    private static boolean spins;

    private static final class Account {}

    @SuppressWarnings("serial")
    private static final class Stamps extends StampedLock {}

    private interface Guard {
        void run(Runnable section);
    }

    private static final class Contest {
        final String name;
        final Guard holding;
        final Guard waiting;
        final AtomicLong waited = new AtomicLong();
        volatile int held;
        volatile int passed;

        Contest(String name, Guard holding, Guard waiting) {
            this.name = name;
            this.holding = holding;
            this.waiting = waiting;
        }
    }

    private static Guard by(Lock lock) {
        return section -> {
            lock.lock();
            section.run();
            lock.unlock();
        };
    }

    private static Contest[] contests() {
        Account account = new Account();
        Guard monitor = section -> {
            synchronized (account) {
                section.run();
            }
        };
        Semaphore permits = new Semaphore(1);
        Guard semaphore = section -> {
            permits.acquireUninterruptibly();
            section.run();
            permits.release();
        };
        Guard reentrant = by(new ReentrantLock());
        Guard stamped = by(new Stamps().asWriteLock());
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        return new Contest[] {
            new Contest("monitor", monitor, monitor),
            new Contest("reentrant", reentrant, reentrant),
            new Contest("readwrite", by(shared.writeLock()), by(shared.readLock())),
            new Contest("stamped", stamped, stamped),
            new Contest("semaphore", semaphore, semaphore),
        };
    }

    private static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interruption) {
            throw new IllegalStateException(interruption);
        }
    }

    private static void holdLong(Contest contest) {
        contest.held++;
        if (!spins) {
            nap(HOLD_NANOS / 1_000_000);
            return;
        }
        for (long start = System.nanoTime(); System.nanoTime() - start < HOLD_NANOS; ) {
            Workload.spin(1000);
        }
        // A holder that had to wait for a CPU still has work to be seen at.
        Workload.spin(3_000_000);
    }

    private static void hold(Contest contest, int rounds) {
        for (int round = 1; round <= rounds; round++) {
            contest.holding.run(() -> holdLong(contest));
            while (contest.passed < round) {
                nap(1);
            }
        }
    }

    private static void await(Contest contest, int rounds) {
        long[] entered = new long[1];
        Runnable section = () -> entered[0] = System.nanoTime();
        for (int round = 1; round <= rounds; round++) {
            while (contest.held < round) {
                nap(1);
            }
            long start = System.nanoTime();
            contest.waiting.run(section);
            contest.waited.addAndGet(entered[0] - start);
            contest.passed++;
        }
    }

    private static Thread start(ThreadFactory factory, String name, Runnable task) {
        Thread thread = factory.newThread(task);
        thread.setName(name);
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = (int) (Workload.budgetNanos(arguments) / HOLD_NANOS);
        ThreadFactory waiters = Waiting.threads(arguments);
        spins = Arrays.asList(arguments).contains("spinning");
        ThreadFactory holders = spins ? waiters : Thread::new;
        Contest[] contests = contests();
        Waiting.sayReady(arguments);

        Thread[] threads = new Thread[contests.length];
        for (int i = 0; i < contests.length; i++) {
            Contest contest = contests[i];
            start(holders, "holder " + contest.name, () -> hold(contest, rounds));
            threads[i] = start(waiters, "waiter " + contest.name, () -> await(contest, rounds));
        }
        for (int i = 0; i < contests.length; i++) {
            threads[i].join();
            System.out.println(contests[i].name + " " + contests[i].waited);
        }
        Waiting.awaitLine(arguments);
    }
}
