/** Asks for a collection that never starts, if compiled loops have no safepoints. */
public final class Hung {
    private static volatile long sink;

    private static long count(int limit) {
        long value = 0;
        for (int i = 0; i < limit; i++) {
            for (int j = 0; j < limit; j++) {
                value = value * 31 + (i ^ j);
            }
        }
        return value;
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 20000; i++) {
            sink = count(20);
        }
        new Thread(() -> sink = count(Integer.MAX_VALUE - 100)).start();
        System.out.println("ready");
        for (;;) {
            Thread.sleep(10);
            System.gc();
        }
    }
}
