import java.util.Random;

/** Truth: sixty, thirty and ten take 60%, 30% and 10% of the work. */
public class Split {
    static void sixty(int steps) {
        Workload.spin(6 * steps);
    }

    static void thirty(int steps) {
        Workload.spin(3 * steps);
    }

    static void ten(int steps) {
        Workload.spin(steps);
    }

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        Workload.run(arguments, () -> {
            int steps = 200_000 + random.nextInt(400_000);
            sixty(steps);
            thirty(steps);
            ten(steps);
        });
    }
}
