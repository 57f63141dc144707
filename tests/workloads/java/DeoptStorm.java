import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Retargets a call site beneath 500 compiled frames, each of which must then be deoptimized. */
public class DeoptStorm {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle CALL = SITE.dynamicInvoker();

    static long descend(int depth, boolean retargets) throws Throwable {
        if (depth > 0) {
            return descend(depth - 1, retargets) + (int) CALL.invokeExact();
        }
        if (retargets) {
            SITE.setTarget(MethodHandles.constant(int.class, (int) Workload.sink));
        }
        return 0;
    }

    public static void main(String[] arguments) throws Exception {
        Workload.run(arguments, () -> {
            for (int i = 1; i <= 100; i++) {
                Workload.sink += descend(500, i == 100);
            }
        });
    }
}
