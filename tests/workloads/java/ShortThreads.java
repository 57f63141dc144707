/** Truth: shortLived, on threads that last 3 ms, and longLived each take half of the work. */
public class ShortThreads {
    static void spinBriefly() {
        for (long end = Workload.cpuNanos() + 3_000_000; Workload.cpuNanos() < end; ) {
            Workload.spin(20_000);
        }
    }

    static void shortLived() {
        spinBriefly();
    }

    static void longLived() {
        spinBriefly();
    }

    public static void main(String[] arguments) throws Exception {
        Workload.run(arguments, () -> {
            Thread thread = new Thread(ShortThreads::shortLived);
            thread.start();
            thread.join();
            longLived();
        });
    }
}
