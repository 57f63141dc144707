/** Truth: the hot stack has exactly 10,000 frames of descend, and then spin. */
public class Deep {
    static int descend(int depth) {
        if (depth > 1) {
            return descend(depth - 1) + 1;
        }
        Workload.spin(50_000_000);
        return 0;
    }

    public static void main(String[] arguments) throws Exception {
        Workload.run(arguments, () -> descend(10_000));
    }
}
