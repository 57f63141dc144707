import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Threads are signalled by others that then keep the lock for SECONDS. One is never signalled. */
public final class Retaken {
    private static final CountDownLatch ASLEEP = new CountDownLatch(4);

    private static synchronized void awaitNotification() {
        ASLEEP.countDown();
        try {
            Retaken.class.wait();
        } catch (InterruptedException interruption) {
            throw new IllegalStateException(interruption);
        }
    }

    private static Condition startAwaiting(String name, Lock lock) {
        Condition condition = lock.newCondition();
        start(name, () -> {
            lock.lock();
            ASLEEP.countDown();
            condition.awaitUninterruptibly();
            lock.unlock();
        });
        return condition;
    }

    private static void start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    private static synchronized void notifyAndKeep(long nanos) throws InterruptedException {
        Retaken.class.notify();
        Thread.sleep(nanos / 1_000_000);
    }

    public static void main(String[] arguments) throws InterruptedException {
        long nanos = Workload.budgetNanos(arguments);
        Lock reentrant = new ReentrantLock();
        Lock writing = new ReentrantReadWriteLock().writeLock();
        start("notified", Retaken::awaitNotification);
        Condition first = startAwaiting("signalled", reentrant);
        Condition second = startAwaiting("signalled-writer", writing);
        startAwaiting("forgotten", reentrant);
        ASLEEP.await();

        reentrant.lock();
        writing.lock();
        first.signal();
        second.signal();
        notifyAndKeep(nanos);
        writing.unlock();
        reentrant.unlock();
        Thread.sleep(nanos / 2_000_000);
    }
}
