/** Lives in throwing and unwinding: explicit and implicit, and through locks. */
public class Exceptions {
    static final Object LOCK = new Object();
    static final RuntimeException REUSED = new RuntimeException();
    static int[] nothing;

    static int fail(int kind) {
        switch (kind % 4) {
            case 0:
                throw new IllegalStateException();
            case 1:
                return nothing[0];
            case 2:
                return kind / (kind % 4 - 2);
            default:
                throw REUSED;
        }
    }

    static int descend(int depth, int kind) {
        if (depth == 0) {
            return fail(kind);
        }
        if (depth % 3 != 0) {
            return descend(depth - 1, kind) + 1;
        }
        synchronized (LOCK) {
            try {
                return descend(depth - 1, kind);
            } finally {
                Workload.sink++;
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Workload.run(arguments, () -> {
            for (int i = 0; i < 200; i++) {
                try {
                    descend(i % 12, i / 12);
                } catch (RuntimeException expected) {
                    Workload.sink++;
                }
            }
        });
    }
}
