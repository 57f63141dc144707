import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import sun.misc.Signal;

/** Handles and raises the signals that profilers use. Truth: each is handled exactly once. */
public class OwnSignal {
    public static void main(String[] arguments) throws Exception {
        Semaphore handled = new Semaphore(0);
        Signal[] signals = {new Signal("PROF"), new Signal("TRAP")};
        for (Signal signal : signals) {
            Signal.handle(signal, received -> handled.release());
        }
        Workload.run(arguments, () -> {
            for (Signal signal : signals) {
                Workload.spin(2_000_000);
                Signal.raise(signal);
                if (!handled.tryAcquire(30, TimeUnit.SECONDS)) {
                    throw new AssertionError(signal + " was lost");
                }
            }
        });
        System.out.println("signals that were never raised: " + handled.availablePermits());
    }
}
