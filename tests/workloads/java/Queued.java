import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Has threads queued for locks whose holders never let go, says "ready", and waits. */
public final class Queued {
    static final class Ledger {}

    private static final CountDownLatch NEVER = new CountDownLatch(1);
    private static final Ledger LEDGER = new Ledger();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final Condition IDLE = LOCK.newCondition();
    private static final ReentrantReadWriteLock SHARED = new ReentrantReadWriteLock();

    interface Work {
        void run() throws InterruptedException;
    }

    private static void waitOnLedger() throws InterruptedException {
        synchronized (LEDGER) {
            LEDGER.wait();
        }
    }

    private static void keepLedger() throws InterruptedException {
        synchronized (LEDGER) {
            LEDGER.notify();
            NEVER.await();
        }
    }

    private static void idle() throws InterruptedException {
        LOCK.lock();
        IDLE.await();
    }

    private static void keepLock() throws InterruptedException {
        LOCK.lock();
        NEVER.await();
    }

    private static void keepReading() throws InterruptedException {
        SHARED.readLock().lock();
        NEVER.await();
    }

    private static void start(String name, Thread.State state, Work work)
            throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (InterruptedException unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }, name);
        thread.start();
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        start("notified", Thread.State.WAITING, Queued::waitOnLedger);
        start("not-notified", Thread.State.WAITING, Queued::waitOnLedger);
        start("bookkeeper", Thread.State.WAITING, Queued::keepLedger);
        start("clerk-1", Thread.State.BLOCKED, Queued::keepLedger);
        start("clerk-2", Thread.State.BLOCKED, Queued::keepLedger);
        start("idle", Thread.State.WAITING, Queued::idle);
        start("owner", Thread.State.WAITING, Queued::keepLock);
        start("guest-1", Thread.State.WAITING, Queued::keepLock);
        start("guest-2", Thread.State.WAITING, Queued::keepLock);
        start("reader", Thread.State.WAITING, Queued::keepReading);
        start("writer", Thread.State.WAITING, () -> SHARED.writeLock().lock());
        System.out.println("ready");
        NEVER.await();
    }
}
