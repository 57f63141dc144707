#!/usr/bin/env bats
# --trace on each JDK in JDKS.
# shellcheck disable=SC2154 # on_jdks sets `jdk`

load ../cli/helpers
load ../cli/recording
load ../cli/trace

count_shapes() {
    record --trace 'Traced*.*' --trace-calls -- Traced shapes bundle collect
    assert_shapes_are_exact
    assert_calls "Traced\$Plugin.run" 10
    assert_between "$(figure Traced.collect gc_ns)" 10000 "$(figure Traced.collect total_ns)"
    prof-report -e trace --samples -f collapsed trace.jfr |
        grep -x 'Traced.main;Traced.play;Traced.collect 1'
}

count_virtual_calls() {
    record --trace Traced.tiny --trace Traced.yielding:0 -- Traced virtual
    assert_calls Traced.tiny 100000
    assert_calls Traced.yielding 1000
    assert_core_classes_can_be_traced virtual
}

# Until a pattern has too many matches, the classes that are being loaded are traced.
refuse_late() {
    record --trace 'com.sun.tools.*' -- -cp "$jdk/lib/tools.jar" com.sun.tools.javac.Main -d . \
        "$ROOT/tests/workloads/java/Traced.java"
    grep -F "'com.sun.tools.*' is refused" prof.err
    [[ -f Traced.class ]]
}

@test "a tiny method that C2 inlines is counted exactly" {
    on_jdks 8 99 assert_inlined_calls_are_exact
}

@test "recursion, locks, constructors, loaders and GC pauses" {
    on_jdks 8 99 count_shapes
}

@test "after an attach, dump and stop are exact, and the code is restored" {
    on_jdks 8 99 assert_attach_counts_and_restores
}

@test "the JDK's core classes can be traced" {
    on_jdks 8 99 assert_core_classes_can_be_traced
}

@test "calls on virtual threads are exact" {
    on_jdks 21 99 count_virtual_calls
}

@test "a pattern that comes to match too much is given up, and the program runs on" {
    on_jdks 8 99 refuse_late
}

@test "a hundred million calls from 400 threads are exact, though they are read as they are made" {
    # shellcheck disable=SC2046 # a word for each scene
    record --trace Traced.tiny -- Traced $(yes threads | head -n 100)
    assert_calls Traced.tiny 100000000
    (($(stat -c %s trace.jfr) < 1000000))
}

@test "counts and times are as true where the kernel does not trust the CPU's counter" {
    require_namespaces
    echo hpet >source
    unshare --mount bash -ec '
        mount --bind source /sys/devices/system/clocksource/clocksource0/current_clocksource
        exec "$@"' other-clock prof-record --trace Traced.tiny --trace Traced.nap -o trace.jfr -- \
        java -cp "$WORKLOADS" Traced threads naps >java.out
    assert_calls Traced.tiny 1000000
    assert_between "$(figure Traced.nap max_ns)" 120000000 "$(awk '{ print $2 }' java.out)"
}

@test "calls during a delay are not counted" {
    record -D 1h --trace Traced.tiny -- Traced threads
    grep -q ' 0 traced calls' prof.err
}
