import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Loads, runs and unloads classes that differ only in their names, so that addresses are reused.
 * Truth: ChurnNNNNN.burn runs only under its own run, and only on the thread work-NNNNN.
 */
public class ClassChurn {
    private static int count;

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void runOne(String template) throws Exception {
        String number = String.format("%05d", ++count % 100_000);
        byte[] bytes = template.replace("Churn00000", "Churn" + number).getBytes(StandardCharsets.ISO_8859_1);
        Thread.currentThread().setName("work-" + number);
        ((Runnable) new Loader().define(bytes).getConstructor().newInstance()).run();
        if (count % 50 == 0) {
            System.gc();
        }
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(ClassChurn.class.getResource("Churn00000.class").toURI()));
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        Workload.run(arguments, () -> runOne(template));
    }
}
