import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.locks.LockSupport;

/**
 * Stops its own threads for the given seconds, by full collections ("gc") or by thread dumps
 * ("dumps"). Says "ready" first. With a third argument it waits for that file to exist, and says
 * "done" and stays at the end.
 */
public final class Pauses {
    private static final int DEPTH = 500;
    private static final Object BELL = new Object();
    private static Object[] kept;

    interface Work {
        void run() throws Exception;
    }

    private static void start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    work.run();
                }
            } catch (Exception unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    private static void parkDeep(int depth) {
        if (depth == 0) {
            LockSupport.park();
        } else {
            parkDeep(depth - 1);
        }
    }

    private static void awaitBell() throws InterruptedException {
        synchronized (BELL) {
            BELL.wait(20);
        }
    }

    private static void listen(ServerSocket socket) {
        try {
            socket.accept();
        } catch (IOException closed) {
            LockSupport.park();
        }
    }

    private static void fillHeap() {
        kept = new Object[500_000];
        for (int i = 0; i < kept.length; i++) {
            kept[i] = new Object[] {kept[i / 2]};
        }
    }

    public static void main(String[] arguments) throws Exception {
        boolean collects = arguments[1].equals("gc");
        if (collects) {
            fillHeap();
        }
        for (int i = 0; i < (collects ? 1 : 100); i++) {
            start("parked", () -> parkDeep(DEPTH));
        }
        start("victim", () -> Workload.spin(1000));
        start("sleeper", () -> Thread.sleep(20));
        start("waiter", Pauses::awaitBell);
        ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        start("listener", () -> listen(socket));
        Thread.sleep(100);
        System.out.println("ready");
        while (arguments.length > 2 && !new File(arguments[2]).exists()) {
            Thread.sleep(10);
        }

        long end = System.nanoTime() + Workload.budgetNanos(arguments);
        while (System.nanoTime() < end) {
            if (collects) {
                System.gc();
            } else {
                Thread.getAllStackTraces();
            }
            Thread.sleep(30);
        }
        if (arguments.length > 2) {
            Thread.sleep(300);
            System.out.println("done");
            Thread.sleep(Long.MAX_VALUE);
        }
        // A JVM that exits waits at a safepoint for threads that are in native code.
        socket.close();
    }
}
