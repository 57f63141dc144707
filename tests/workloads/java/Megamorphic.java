/** Tiny methods behind dispatch stubs, so most samples fall where a frame is not whole. */
public class Megamorphic {
    interface Mixer {
        int mix(int value);
    }

    abstract static class Adder implements Mixer {
        abstract int add(int value);
    }

    static class One extends Adder {
        int add(int value) { return value + 1; }
        public int mix(int value) { return value ^ 1; }
    }

    static class Two extends Adder {
        int add(int value) { return value + 2; }
        public int mix(int value) { return value ^ 2; }
    }

    static class Three extends Adder {
        int add(int value) { return value + 3; }
        public int mix(int value) { return value ^ 3; }
    }

    static class Four extends Adder {
        int add(int value) { return value + 4; }
        public int mix(int value) { return value ^ 4; }
    }

    static int virtuals(Adder[] adders) {
        int value = 0;
        for (int i = 0; i < 100_000; i++) {
            value = adders[i & 3].add(value);
        }
        return value;
    }

    static int interfaces(Mixer[] mixers) {
        int value = 0;
        for (int i = 0; i < 100_000; i++) {
            value = mixers[i & 3].mix(value);
        }
        return value;
    }

    public static void main(String[] arguments) throws Exception {
        Adder[] adders = {new One(), new Two(), new Three(), new Four()};
        Workload.run(arguments, () -> Workload.sink += virtuals(adders) + interfaces(adders));
    }
}
