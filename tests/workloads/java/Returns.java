/**
 * Truth: bottom() runs under exactly 1,000 frames of descend. Nearly all of the time goes to calls and
 * returns, and the compiler puts the inlined bottom() right after the return.
 */
public class Returns {
    static volatile int count;

    static void bottom() {
        count = 1;
    }

    static int descend(int depth) {
        if (depth > 1) {
            return descend(depth - 1) + 1;
        }
        bottom();
        return 0;
    }

    public static void main(String[] arguments) throws Exception {
        Workload.run(arguments, () -> {
            for (int i = 0; i < 400; i++) {
                descend(1000);
            }
        });
    }
}
