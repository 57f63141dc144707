#!/usr/bin/env bats
# Java stacks, on each JDK in JDKS or else the one at hand.

load helpers
load recording

# check_workload NAME PERCENT_INCOMPLETE
check_workload() {
    local jdk
    for jdk in $(jdk_homes); do
        record_java "$jdk" "$1" 1
        assert_whole_stacks "$2"
        assert_true_calls "$jdk"
    done
}

# compile_for JDK WORKLOAD: for those that need JDK 21. Sets `preview` to the options to run with.
compile_for() {
    preview=(--enable-preview --enable-native-access=ALL-UNNAMED)
    "$1/bin/javac" --enable-preview --release "$(jdk_version "$1")" -cp "$WORKLOADS" -d . "$ROOT/tests/workloads/java21/$2.java"
}

@test "Split gives 60%, 30% and 10%, each within 3 points" {
    local jdk
    for jdk in $(jdk_homes); do
        RATE=1000 record_java "$jdk" Split 4
        assert_percent java.txt ';Split\.sixty' 57 63 '^\[work'
        assert_percent java.txt ';Split\.thirty' 27 33 '^\[work'
        assert_percent java.txt ';Split\.ten' 7 13 '^\[work'
    done
}

@test "threads shorter than the interval get their half, on every clock" {
    local clock
    for clock in "${CLOCKS[@]}"; do
        prof-record -e "$clock" -o out.collapsed -- java -cp "$WORKLOADS" ShortThreads 3
        assert_percent out.collapsed shortLived 40 60 'shortLived|longLived'
    done
}

@test "javac's stacks are whole and true, in every tier, beside the JVM's own threads" {
    check_workload CompileLoop 1
    prof-report --ann -f collapsed -o types.txt java.jfr
    local type
    for type in 0 1 j i; do
        grep -qE "com/sun/tools/javac[^;]*_\[$type\]" types.txt
    done
    assert_percent java.txt ';CompileBroker::compiler_thread_loop' 95 100 '^\[C2 CompilerThread'
    grep -qE '^\[(GC |G1 |VM Thread)' java.txt
}

@test "dispatch stubs and tiny methods" {
    check_workload Megamorphic 1
    assert_percent java.txt ';Megamorphic\.virtuals;' 100 100 '^[^;]*;java.*;Megamorphic\$[A-Za-z]+\.add'
    assert_percent java.txt ';Megamorphic\.interfaces;' 100 100 '^[^;]*;java.*;Megamorphic\$[A-Za-z]+\.mix'
}

@test "JNI calls and callbacks" {
    check_workload Jni 1
    assert_percent java.txt ';Jni\.down;Java_Jni_down;.*Jni\.callback' 99 100 ';Jni\.callback'
    assert_percent java.txt ';Jni\.down;Java_Jni_down;native_spin' 100 100 ';native_spin'
}

@test "exceptions" {
    check_workload Exceptions 1
}

@test "reflection and method handles" {
    check_workload Indirect 1
}

@test "intrinsics and stubs" {
    check_workload Intrinsics 1
}

@test "a storm of deoptimization" {
    check_workload DeoptStorm 3
}

@test "names survive class unloading, with and without the JVM's counters" {
    local jdk counters
    for jdk in $(jdk_homes); do
        for counters in -XX:+UsePerfData -XX:-UsePerfData; do
            record_java "$jdk" "$counters" ClassChurn 1
            assert_whole_stacks 1
            assert_percent java.txt ';Churn[0-9]+\.burn' 30 100 '^\[work'
            run -1 grep -vE '^\[work-([0-9]+) .*;Churn\1\.run;Churn\1\.burn' <(grep -E '^[^;]*;java.*\.burn' java.txt)
        done
    done
}

@test "names survive redefinition" {
    local jdk
    printf 'Premain-Class: Redefined\nCan-Redefine-Classes: true\n' >manifest
    jar cfm agent.jar manifest
    for jdk in $(jdk_homes); do
        record_java "$jdk" -javaagent:agent.jar Redefined 1
        assert_whole_stacks 1
        assert_percent java.txt ';Redefined.Subject\.burn;Workload\.spin' 99 100 ';Workload\.spin'
    done
}

@test "every frame, line and bytecode index agrees with JVMTI's GetStackTrace" {
    local jdk
    for jdk in $(jdk_homes); do
        record_java "$jdk" CrossCheck 1.5
        assert_stacks_are_jvmti 100
    done
}

@test "a stack of 10,000 frames is truncated by default, and whole with --max-stack 20000" {
    # Where C2 inlines spin, it runs the first step before it tests the depth, so at every depth.
    local -a deep=(java "-XX:CompileCommand=dontinline,Workload::spin" -cp "$WORKLOADS" Deep 0.5)
    prof-record --thread work -o out.collapsed -- "${deep[@]}"
    assert_percent out.collapsed '^\[truncated\];Deep\.descend' 100 100 'Workload\.spin'
    prof-record --max-stack 20000 -o deep.html -- "${deep[@]}"
    assert_equal "$(prof-report -f collapsed deep.html | grep -F Workload.spin | awk '{ print gsub(/Deep\.descend/, "") }' | sort -u)" 10000
}

@test "a method that is about to return is not taken for the inlined code that follows" {
    local jdk
    for jdk in $(jdk_homes); do
        record_java "$jdk" Returns 1.5
        (($(samples java.txt ';Returns\.descend') > 2000))
        assert_equal "$(awk '/Returns\.bottom/ && gsub(/Returns\.descend/, "") != 1000 { print $NF }' java.txt)" ""
    done
}

@test "--cstack chooses the native frames of a Java thread" {
    local mode
    for mode in vm vmx dwarf fp no; do
        prof-record -F 1000 --cstack $mode -o $mode.collapsed -- java -Djava.library.path="$WORKLOADS" -cp "$WORKLOADS" Jni 0.4
    done
    assert_percent vm.collapsed '^java/lang/Thread\.run;.*;Java_Jni_down;' 98 100 'Jni\.callback'
    assert_percent dwarf.collapsed '^java/lang/Thread\.run;.*;Java_Jni_down;' 98 100 'Jni\.callback'
    assert_percent vmx.collapsed ';start_thread;.*;java/lang/Thread\.run;' 98 100 'Jni\.callback'
    assert_percent fp.collapsed '^java/lang/Thread\.run;.*;Jni\.down;.*JavaCalls::call' 98 100 'Jni\.callback'
    assert_percent no.collapsed ';Jni\.down;([^;]*adapters;)?Jni\.callback' 98 100 'Jni\.callback'
}

@test "a thread's name is whole, in any script" {
    cat >Named.java <<'SOURCE'
public class Named {
    public static void main(String[] arguments) {
        Thread.currentThread().setName("a rather long name: caf\u00e9 \u4e16\u754c \ud83d\ude00");
        Workload.spin(200000000);
    }
}
SOURCE
    javac -source 8 -target 8 -Xlint:-options -cp "$WORKLOADS" Named.java
    local jdk
    for jdk in $(jdk_homes); do
        record_java "$jdk" Named
        assert_percent java.txt '^\[a rather long name: café 世界 😀 tid=' 100 100 'Workload\.spin'
    done
}

@test "a resumed virtual thread shows its frozen frames" {
    require_jdk 21
    local jdk collector
    for jdk in $(jdks_from 21); do
        compile_for "$jdk" VirtualThreads
        for collector in G1 Z; do
            # The JIT's records of a method that is inlined into itself can be off by one.
            record_java "$jdk" "${preview[@]}" -XX:+Use${collector}GC -XX:MaxRecursiveInlineLevel=0 \
                -XX:C1MaxRecursiveInlineLevel=0 VirtualThreads 1.5
            assert_percent java.txt '\[incomplete\]' 0 2 '^\[ForkJoinPool'
            assert_percent java.txt 'WorkerThread\.run;.*\.task(;VirtualThreads\.descend){30};VirtualThreads\.bottom' 98 100 '\.bottom'
        done
    done
}

@test "foreign-function downcalls and upcalls" {
    require_jdk 21
    local jdk
    for jdk in $(jdks_from 21); do
        compile_for "$jdk" Foreign
        record_java "$jdk" "${preview[@]}" Foreign 1
        assert_whole_stacks 1
        assert_percent java.txt ';Foreign\.sort;.*qsort.*;Foreign\.compare' 99 100 ';Foreign\.compare'
    done
}
