import java.util.Random;
import java.util.stream.IntStream;

/**
 * Takes random paths down to probe(), which prints JVMTI's view of the stack and then spins. Each
 * probe runs under its own thread name, so that a sample can be matched to its line.
 */
public class CrossCheck {
    static final Random RANDOM = new Random(1);
    static int probes;
    static boolean isProbing;

    static native void probe(String name);

    static int arrive() {
        if (isProbing) {
            String name = "probe-" + ++probes;
            Thread.currentThread().setName(name);
            probe(name);
        }
        return 1;
    }

    static int small(int depth) {
        return descend(depth) + 1;
    }

    static int wide(int depth, long a, long b, long c, long d, long e, long f, long g) {
        return descend(depth) + (int) (a + b + c + d + e + f + g);
    }

    static synchronized int locked(int depth) {
        return descend(depth);
    }

    static int reflected(int depth) {
        try {
            return (Integer) CrossCheck.class.getDeclaredMethod("small", int.class).invoke(null, depth);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    static int descend(int depth) {
        switch (depth == 0 ? -1 : RANDOM.nextInt(5)) {
            case 0:
                return small(depth - 1);
            case 1:
                return wide(depth - 1, 1, 2, 3, 4, 5, 6, 7);
            case 2:
                return locked(depth - 1);
            case 3:
                return reflected(depth - 1);
            case 4:
                return IntStream.of(depth - 1).map(CrossCheck::descend).sum();
            default:
                return arrive();
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("jvmti_probe");
        Workload.run(arguments, () -> {
            for (int i = 0; i <= 200; i++) {
                isProbing = i == 0;
                Workload.sink += descend(RANDOM.nextInt(12));
            }
        });
    }
}
