/** The class that ClassChurn copies. */
public class Churn00000 implements Runnable {
    static volatile long sink;

    static long burn(long value) {
        for (int i = 0; i < 500_000; i++) {
            value = value * 31 + (value >>> 7);
        }
        return value;
    }

    public void run() {
        sink = burn(sink + 1);
    }
}
