// Records its own waits with the JDK's Flight Recorder, into the file args[0].
// Truth: "keeper" keeps "entering" from a Ledger, and "locking" from a ReentrantLock, for at least
// 50 ms each. "idle" parks on a queue and "listening" waits on a Ledger, and neither is contention.

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.Recording;

public class FlightWaits {
    static final class Ledger {}

    interface Work {
        void run() throws InterruptedException;
    }

    static final String[] EVENTS = {
        "JavaMonitorEnter", "JavaMonitorWait", "ThreadPark", "ThreadSleep",
        "GarbageCollection", "GCPhasePause", "SafepointBegin", "ExecuteVMOperation",
    };
    static final Ledger LEDGER = new Ledger();
    static final Ledger MAILBOX = new Ledger();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final BlockingQueue<String> QUEUE = new LinkedBlockingQueue<>();

    static void enter() {
        synchronized (LEDGER) {
            LEDGER.notify();
        }
    }

    static void lock() {
        LOCK.lock();
        LOCK.unlock();
    }

    static void listen() throws InterruptedException {
        synchronized (MAILBOX) {
            MAILBOX.wait(20);
        }
    }

    static Thread start(String name, Thread.State awaited, Work work) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (InterruptedException unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }, name);
        thread.start();
        while (thread.getState() != awaited)
            Thread.sleep(1);
        return thread;
    }

    static void makeOthersWait() throws InterruptedException {
        start("listening", Thread.State.TERMINATED, FlightWaits::listen);
        Thread idle = start("idle", Thread.State.WAITING, QUEUE::take);
        Thread entering;
        Thread locking;
        LOCK.lock();
        synchronized (LEDGER) {
            entering = start("entering", Thread.State.BLOCKED, FlightWaits::enter);
            locking = start("locking", Thread.State.WAITING, FlightWaits::lock);
            Thread.sleep(50);
        }
        LOCK.unlock();
        QUEUE.put("work");
        for (Thread thread : new Thread[] {idle, entering, locking})
            thread.join();
    }

    public static void main(String[] arguments) throws Exception {
        Thread.currentThread().setName("keeper");
        try (Recording recording = new Recording()) {
            for (String event : EVENTS)
                recording.enable("jdk." + event).withThreshold(Duration.ZERO);
            recording.start();
            makeOthersWait();
            System.gc();
            recording.dump(Path.of(arguments[0]));
        }
    }
}
