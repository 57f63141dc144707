import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A small server under a light, even load, to which something happens every two seconds. An incident
 * lasts 300 ms; where that is up to the machine, its true length is printed in milliseconds.
 *
 * <p>usage: Incidents SECONDS monitor|reentrant|gc|burst|pool|freeze, or for a steady run,
 * none|idle|contended|garbage
 */
public final class Incidents {
    private static final int WORKERS = 4;
    private static final long PERIOD_MILLIS = 2000;
    private static final long INCIDENT_MILLIS = 300;
    private static final long REQUEST_GAP_MILLIS = 4;

    static final class Cache {}

    private static final Cache CACHE = new Cache();
    private static final ReentrantLock INDEX = new ReentrantLock();
    private static final List<Object> RETAINED = new ArrayList<>();
    private static volatile long backendSlowUntil = System.nanoTime();
    private static volatile boolean mustSave;
    private static volatile Object garbage;
    private static String mode;

    private static void spinFor(long micros) {
        for (long end = System.nanoTime() + micros * 1000; System.nanoTime() < end; ) {
            Workload.spin(2000);
        }
    }

    private static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interruption) {
            throw new IllegalStateException(interruption);
        }
    }

    private static void lookUp() {
        synchronized (CACHE) {
            if (mode.equals("contended")) {
                sleep(3);
            }
        }
    }

    private static void search() {
        INDEX.lock();
        INDEX.unlock();
    }

    private static void callBackend() {
        long left = backendSlowUntil - System.nanoTime();
        if (left > 0) {
            sleep(TimeUnit.NANOSECONDS.toMillis(left));
        }
    }

    private static void handle() {
        lookUp();
        search();
        callBackend();
        for (int i = 0; i < 400 && mode.equals("garbage"); i++) {
            garbage = new byte[2000];
        }
        spinFor(800);
    }

    private static void rebuildCache() {
        synchronized (CACHE) {
            spinFor(INCIDENT_MILLIS * 1000);
        }
    }

    private static void reloadIndex() {
        INDEX.lock();
        try {
            sleep(INCIDENT_MILLIS);
        } finally {
            INDEX.unlock();
        }
    }

    private static void compress() {
        spinFor(INCIDENT_MILLIS * 1000);
    }

    private static void saveState() {
        sleep(INCIDENT_MILLIS);
        mustSave = false;
    }

    private static void causeIncident() {
        switch (mode) {
            case "monitor":
                rebuildCache();
                break;
            case "reentrant":
                reloadIndex();
                break;
            case "gc":
                System.gc();
                break;
            case "burst":
                compress();
                break;
            case "pool":
                backendSlowUntil = System.nanoTime() + INCIDENT_MILLIS * 1_000_000;
                break;
            case "freeze":
                mustSave = true;
                break;
            default:
                break;
        }
    }

    private static void causeIncidents() {
        for (long millis = 0; ; ) {
            sleep(Math.max(0, PERIOD_MILLIS - millis));
            long start = System.nanoTime();
            causeIncident();
            millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
            if (millis > 20) {
                System.out.println(millis);
            }
        }
    }

    public static void main(String[] arguments) {
        mode = arguments[1];
        for (int i = 0; i < 4_000_000 && mode.equals("gc"); i++) {
            RETAINED.add(new int[1]);
        }
        Thread janitor = new Thread(Incidents::causeIncidents, "janitor");
        janitor.setDaemon(true);
        janitor.start();

        ExecutorService pool = Executors.newFixedThreadPool(WORKERS);
        long end = System.nanoTime() + Workload.budgetNanos(arguments);
        while (System.nanoTime() < end) {
            if (mustSave) {
                saveState();
            }
            pool.execute(Incidents::handle);
            sleep(mode.equals("idle") ? 500 : REQUEST_GAP_MILLIS);
        }
        pool.shutdown();
    }
}
