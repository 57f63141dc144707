import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Parks 2,000 threads, then works. Truth: under `ulimit -n 1024`, 900 files can be open at once. */
public class ManyThreads {
    static void park() {
        while (true) {
            LockSupport.park();
        }
    }

    static void openFiles() throws Exception {
        List<FileInputStream> files = new ArrayList<>();
        for (int i = 0; i < 900; i++) {
            files.add(new FileInputStream("/dev/null"));
        }
        Workload.spin(10_000_000);
        for (FileInputStream file : files) {
            file.close();
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 2000; i++) {
            Thread thread = new Thread(null, ManyThreads::park, "parked-" + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        Workload.run(arguments, ManyThreads::openFiles);
        System.out.println("every file opened");
    }
}
