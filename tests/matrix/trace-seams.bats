#!/usr/bin/env bats
# Where --trace meets samples, spans, class loading and a SecurityManager, on each JDK in JDKS.
# shellcheck disable=SC2154 # open_input sets input

load ../cli/helpers
load ../cli/recording
load ../cli/trace

start_scene() {
    open_input
    "$jdk/bin/java" -cp "$WORKLOADS" TracedSeams "$1" <input >java.out 2>&1 3>&- &
    jvm=$!
    wait_until grep -q ready java.out
}

keep_samples_of_calls() {
    record -e cpu -F 200 --trace TracedSeams.handle -- TracedSeams requests
    assert_calls TracedSeams.handle 3000
    prof-report -e cpu -f collapsed trace.jfr >all.txt
    prof-report -e cpu --span TracedSeams.handle -f collapsed trace.jfr >kept.txt
    local inside
    inside=$(samples all.txt Seams.inside)
    ((inside > 20))
    # A sample is dated a moment after it was taken, by another clock than the call's.
    assert_between "$(samples kept.txt Seams.inside)" $((inside * 9 / 10)) "$inside"
    assert_between "$(samples kept.txt Seams.outside)" 0 $((inside / 10))
}

keep_slow_calls() {
    record --trace TracedSeams.handle -- TracedSeams requests
    prof-report -e trace --latency 30ms --samples -f collapsed trace.jfr >slow.txt
    (($(samples slow.txt 'Seams.requests;TracedSeams.handle ') >= 10))
}

has_counted_late() {
    prof-attach dump -q -o trace.jfr "$jvm" && (($(figure "TracedSeams\$Late.run") > 0))
}

catch_up() {
    start_scene load
    prof-attach start -q --trace "TracedSeams\$Late.run" "$jvm"
    echo >&"$input"
    wait_until has_counted_late
}

trace_manager() {
    start_scene manage
    prof-attach start -q --trace '*Manager.checkPackageAccess' --trace-exclude 'java.*' "$jvm"
    echo >&"$input"
    wait_until grep -qE 'checked|Error' java.out
    refute grep -m 1 Error java.out
    prof-attach stop -q -o trace.jfr "$jvm"
    (($(figure "TracedSeams\$Manager.checkPackageAccess") >= 1000))
}

keep_jni_rules() {
    start_traced -Xcheck:jni
    play shapes
    prof-attach start -q --trace 'Traced*.*' "$jvm"
    play shapes
    prof-attach stop -q -o trace.jfr "$jvm"
    assert_calls Traced.fibonacci 1973
    refute grep -m 1 'JNI local refs' java.out
}

list_carriers_once() {
    record -e wall --wall 5ms --trace TracedSeams.spin -- \
        -Djdk.virtualThreadScheduler.parallelism=1 TracedSeams virtual
    prof-report -e wall --top 0 trace.jfr >report.txt
    (($(grep -c ' \[ForkJoinPool-1-worker-1 ' report.txt) <= 1))
    assert_between "$(sed -n '1s/.* from \([0-9]*\) threads.*/\1/p' report.txt)" 2 45
    prof-report -e wall --threads -f collapsed trace.jfr >stacks.txt
    grep -q '^\[ForkJoinPool-1-worker-1 ' stacks.txt
    refute grep -m 1 '^\[prof ' stacks.txt
}

@test "--span finds the samples of a method that is called too often for each call to have a stack" {
    on_jdks 8 99 keep_samples_of_calls
}

@test "slow calls have stacks without a threshold, also after a slower one" {
    on_jdks 8 99 keep_slow_calls
}

@test "a class that is being loaded at the attach is traced" {
    on_jdks 8 99 catch_up
}

@test "a SecurityManager's own check can be traced" {
    on_jdks 8 17 trace_manager
}

@test "rewriting after an attach earns no warning about local references" {
    on_jdks 8 99 keep_jni_rules
}

@test "a carrier is one thread, and the agent's own are not listed" {
    on_jdks 21 99 list_carriers_once
}
