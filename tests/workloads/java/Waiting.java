import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.ThreadFactory;

/** Shared by the workloads that wait for locks. */
final class Waiting {
    /** Virtual threads if an argument is "virtual". By reflection, since this compiles for JDK 8. */
    static ThreadFactory threads(String[] arguments) throws ReflectiveOperationException {
        if (!Arrays.asList(arguments).contains("virtual")) {
            return Thread::new;
        }
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    static void sayReady(String[] arguments) throws IOException {
        System.out.println("ready");
        awaitLine(arguments);
    }

    /** Waits only if an argument is "told". */
    static void awaitLine(String[] arguments) throws IOException {
        int next = Arrays.asList(arguments).contains("told") ? 0 : -1;
        while (next != -1 && next != '\n') {
            next = System.in.read();
        }
    }
}
