/**
 * Truth: nearly all the work is in leaf, which the JIT inlines into a loop with no safepoint. Prints
 * "warm" once that has had time to happen.
 */
public class Inlined {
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

    public static void main(String[] arguments) throws Exception {
        int[] rounds = {0};
        Workload.run(arguments, () -> {
            Workload.sink = loop(Workload.sink + 1);
            if (++rounds[0] == 15_000) {
                System.out.println("warm");
            }
        });
    }
}
