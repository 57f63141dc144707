import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.LongUnaryOperator;

/** Lives in reflection, proxies and method handles that the compiler cannot see through. */
public class Indirect {
    public static long wide(long a, long b, long c, long d, long e, long f, long g, long h) {
        return a + b + c + d + e + f + g + h;
    }

    public static long narrow(long value) {
        return value + 1;
    }

    public static void main(String[] arguments) throws Exception {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Method reflected = Indirect.class.getMethod("narrow", long.class);
        MethodHandle narrow = lookup.unreflect(reflected);
        MethodType wideType = MethodType.genericMethodType(8).changeReturnType(long.class);
        for (int i = 0; i < 8; i++) {
            wideType = wideType.changeParameterType(i, long.class);
        }
        MethodHandle wide = lookup.findStatic(Indirect.class, "wide", wideType);
        MethodHandle[] handles = {
            narrow,
            MethodHandles.filterReturnValue(narrow, narrow),
            MethodHandles.insertArguments(wide, 1, 2L, 3L, 4L, 5L, 6L, 7L, 8L),
        };
        LongUnaryOperator proxy = (LongUnaryOperator) Proxy.newProxyInstance(
                Indirect.class.getClassLoader(),
                new Class<?>[] {LongUnaryOperator.class},
                (self, method, values) -> reflected.invoke(null, values));

        Workload.run(arguments, () -> {
            long value = 0;
            for (int i = 0; i < 5000; i++) {
                value = (long) handles[i % handles.length].invokeExact(value);
                value = (Long) handles[i % handles.length].invoke((Object) value);
                value = proxy.applyAsLong(value);
            }
            Workload.sink = value + (Long) Indirect.class.getMethod("narrow", long.class).invoke(null, 1L);
        });
    }
}
