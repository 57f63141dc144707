// Records itself with the JDK's own Flight Recorder, into the file args[0].
// Truth: 25 test.Order events, 3 sleeps of at least 20 ms in `nap`, at least 2 pauses of the garbage
// collector, and CPU samples in `spin`, under a stack too deep for the recorder.

import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.*;

public class FlightRecorded {
    @Name("test.Order")
    static class Order extends Event {
        String item = "caf\u00e9";
        float price = 2.5f;
    }

    static volatile Object kept;

    static void spin(int depth) {
        if (depth > 0) {
            spin(depth - 1);
            return;
        }
        long end = System.nanoTime() + 200_000_000;
        while (System.nanoTime() < end)
            for (int i = 0; i < 10_000; i++)
                kept = new long[8];
    }

    static void nap() throws InterruptedException {
        Thread.sleep(20);
    }

    public static void main(String[] arguments) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ActiveSetting");
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            recording.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
            recording.enable("jdk.ThreadSleep").withStackTrace();
            recording.enable("jdk.GCPhasePause");
            recording.start();
            spin(0);
            spin(100);
            for (int i = 0; i < 25; i++)
                new Order().commit();
            for (int i = 0; i < 3; i++)
                nap();
            System.gc();
            System.gc();
            recording.dump(Path.of(arguments[0]));
        }
    }
}
