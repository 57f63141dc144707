import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Its own Java agent: keeps redefining a class while that class's method runs.
 * Truth: the work is in Redefined$Subject.burn, whichever version is running.
 */
public class Redefined {
    static Instrumentation instrumentation;

    static class Subject {
        static void burn(Workload.Round midway) throws Throwable {
            Workload.spin(2_000_000);
            midway.run();
            Workload.spin(2_000_001);
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** Changes the constant, so that the running method becomes obsolete. */
    static void redefine(byte[] bytes) throws Exception {
        for (int i = 0; i + 4 < bytes.length; i++) {
            if (bytes[i] == 3 && bytes[i + 1] == 0 && bytes[i + 2] == 0x1e) {
                bytes[i + 4] += 2;
            }
        }
        instrumentation.redefineClasses(new ClassDefinition(Subject.class, bytes));
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Redefined.class.getResource("Redefined$Subject.class").toURI()));
        Workload.run(arguments, () -> Subject.burn(() -> redefine(bytes)));
    }
}
