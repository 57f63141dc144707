import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that each wait in one known way, under that way's name, for seconds of wall time. */
public class Sleepers {
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();

    static void onMonitor() {
        synchronized (MONITOR) {
            Workload.sink++;
        }
    }

    static void onLock() {
        LOCK.lock();
    }

    static void onLatch() throws InterruptedException {
        new CountDownLatch(1).await();
    }

    static void onObject() throws InterruptedException {
        Object object = new Object();
        synchronized (object) {
            object.wait();
        }
    }

    static void onClock() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    static void onPipe() throws IOException {
        Pipe.open().source().read(ByteBuffer.allocate(1));
    }

    static void onCpu() {
        while (true) {
            Workload.spin(1000);
        }
    }

    static void start(String name, Workload.Round round) {
        Thread thread = new Thread(() -> {
            try {
                round.run();
            } catch (Throwable failure) {
                throw new AssertionError(failure);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] arguments) throws InterruptedException {
        LOCK.lock();
        synchronized (MONITOR) {
            start("onMonitor", Sleepers::onMonitor);
            start("onLock", Sleepers::onLock);
            start("onLatch", Sleepers::onLatch);
            start("onObject", Sleepers::onObject);
            start("onClock", Sleepers::onClock);
            start("onPipe", Sleepers::onPipe);
            start("onCpu", Sleepers::onCpu);
            System.out.println("ready");
            Thread.sleep(Workload.budgetNanos(arguments) / 1000000);
            Runtime.getRuntime().halt(0);
        }
    }
}
