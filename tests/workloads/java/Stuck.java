import java.util.concurrent.CountDownLatch;

/** Has threads in known states and a known number of objects, says "ready", and waits. */
public final class Stuck {
    static final class Kept {}

    private static final Kept[] KEPT = new Kept[12345];
    private static final CountDownLatch NEVER = new CountDownLatch(1);

    private static void awaitWork() {
        try {
            NEVER.await();
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }

    private static void lockBoth(Object first, Object second, CountDownLatch bothHold) {
        synchronized (first) {
            bothHold.countDown();
            while (bothHold.getCount() > 0) {
                Thread.yield();
            }
            synchronized (second) {
                throw new IllegalStateException("no deadlock");
            }
        }
    }

    private static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.start();
        return thread;
    }

    private static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < KEPT.length; i++) {
            KEPT[i] = new Kept();
        }
        Runnable idle = Stuck::awaitWork;
        for (String name : new String[] {"idle-1", "idle-2", "a \"b\"\n\u001b[2Jc"}) {
            awaitState(start(name, idle), Thread.State.WAITING);
        }

        Object left = new Object();
        Object right = new Object();
        CountDownLatch bothHold = new CountDownLatch(2);
        Thread one = start("left-first", () -> lockBoth(left, right, bothHold));
        Thread other = start("right-first", () -> lockBoth(right, left, bothHold));
        bothHold.await();
        awaitState(one, Thread.State.BLOCKED);
        awaitState(other, Thread.State.BLOCKED);
        System.out.println("ready");
        one.join();
    }
}
