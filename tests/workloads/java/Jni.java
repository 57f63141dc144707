/** Truth: callback and native_spin are always under Java_Jni_down, which is under down. */
public class Jni {
    static native long down(int calls);

    static long callback(long value) {
        Workload.spin(200);
        return value + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("jni_calls");
        Workload.run(arguments, () -> {
            for (int i = 0; i < 100; i++) {
                Workload.sink += down(10);
            }
        });
    }
}
