import java.util.Random;

/** Lives in allocation, the collector's barriers, safepoints and contended locks. */
public class Garbage {
    static final Node[] NODES = new Node[1 << 18];
    static final Random RANDOM = new Random(1);

    static class Node {
        Node peer;
        int[][] payload;
    }

    static synchronized void replace() {
        Node node = new Node();
        node.payload = new int[2][RANDOM.nextInt(8)];
        Node peer = NODES[RANDOM.nextInt(NODES.length)];
        if (peer != null) {
            peer.peer = node;
        }
        NODES[RANDOM.nextInt(NODES.length)] = node;
    }

    static void churn() {
        for (int i = 0; i < 10_000; i++) {
            replace();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread rival = new Thread(() -> {
            while (true) {
                churn();
            }
        }, "rival");
        rival.setDaemon(true);
        rival.start();
        Workload.run(arguments, Garbage::churn);
    }
}
