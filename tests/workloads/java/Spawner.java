/** Starts short shells for a while. Truth: each exits with the status that it chose. */
public class Spawner {
    static final String SCRIPT = "i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; exec sh -c 'exit 7'";

    public static void main(String[] arguments) throws Exception {
        for (long end = System.nanoTime() + Workload.budgetNanos(arguments); System.nanoTime() < end; ) {
            int status = new ProcessBuilder("/bin/sh", "-c", SCRIPT).inheritIO().start().waitFor();
            if (status != 7) {
                throw new AssertionError("a child ended with " + status);
            }
        }
        System.out.println("every child ended well");
    }
}
