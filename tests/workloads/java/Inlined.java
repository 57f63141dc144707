import java.util.concurrent.locks.LockSupport;

/**
 * Truth: nearly all the work is in leaf, which the JIT inlines into a loop with no safepoint. Prints
 * "warm" once that has had time to happen.
 */
public class Inlined {
    static volatile long rounds;

    static long leaf(long value) {
        value = value * value + (value >>> 7);
        value = value * value + (value >>> 9);
        return value * value + (value >>> 11);
    }

    static long loop(long value) {
        for (int i = 0; i < 5000; i++) {
            value = leaf(value);
        }
        return value;
    }

    /** On another thread, since a branch that is taken for the first time makes the JIT start again. */
    static void announceWarmth() {
        while (rounds < 60_000) {
            LockSupport.parkNanos(10_000_000);
        }
        System.out.println("warm");
    }

    public static void main(String[] arguments) throws Exception {
        new Thread(Inlined::announceWarmth).start();
        Workload.run(arguments, () -> {
            Workload.sink = loop(Workload.sink + 1);
            rounds++;
        });
    }
}
