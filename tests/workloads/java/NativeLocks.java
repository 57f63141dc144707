/** Waits for a pthread mutex through JNI, and prints for how many nanoseconds. */
public class NativeLocks {
    private static native void hold();

    private static native void want();

    private static void keepHolding() {
        try {
            for (;;) {
                hold();
                Thread.sleep(2);
            }
        } catch (InterruptedException interruption) {
            throw new IllegalStateException(interruption);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.loadLibrary("native_locks");
        want();
        Thread holder = new Thread(NativeLocks::keepHolding, "holder");
        holder.setDaemon(true);
        holder.start();

        long waited = 0;
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        while (System.nanoTime() < end) {
            Thread.sleep(3);
            long start = System.nanoTime();
            want();
            waited += System.nanoTime() - start;
        }
        System.out.println("waited " + waited);
    }
}
