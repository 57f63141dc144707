import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Sorts with libc's qsort and a Java comparison. Truth: compare is under qsort, under sort. */
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final MethodHandle QSORT = LINKER.downcallHandle(
            LINKER.defaultLookup().find("qsort").orElseThrow(),
            FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

    static int compare(MemorySegment one, MemorySegment other) {
        Workload.spin(30);
        return Long.compare(one.address(), other.address());
    }

    static void sort(MemorySegment numbers, MemorySegment comparison) throws Throwable {
        QSORT.invokeExact(numbers, numbers.byteSize() / 4, 4L, comparison);
    }

    public static void main(String[] arguments) throws Exception {
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        MethodHandle compare = MethodHandles.lookup().findStatic(Foreign.class, "compare", type.toMethodType());
        MemorySegment comparison = LINKER.upcallStub(compare, type, Arena.global());
        MemorySegment numbers = Arena.global().allocate(1024);
        Workload.run(arguments, () -> sort(numbers, comparison));
    }
}
