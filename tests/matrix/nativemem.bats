#!/usr/bin/env bats
# nativemem on every JDK and collector, beside async-profiler's tools, and under stress.
# shellcheck disable=SC2154 # targets.bash sets `target`

load ../cli/helpers
load ../cli/recording
load ../cli/targets
load ../cli/nativemem

require_async_profiler() {
    [[ -d ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
}

# assert_same_as_jfrconv RECORDING FUNCTION...
assert_same_as_jfrconv() {
    local function
    report "$1"
    "$ASPROF_HOME/bin/jfrconv" --total --nativemem -o collapsed "$1" their_all.txt
    "$ASPROF_HOME/bin/jfrconv" --total --nativemem --leak --tail 0 -o collapsed "$1" their_leaks.txt
    assert_equal "$(bytes their_all.txt)" "$(bytes all.txt)"
    for function in "${@:2}"; do
        echo "$function"
        assert_equal "$(bytes their_leaks.txt "$function")" "$(bytes leaks.txt "$function")"
    done
    assert_equal "$(bytes their_leaks.txt)" "$(bytes leaks.txt)"
}

@test "the leaking method stands out on every JDK, whatever the heap's size and collector" {
    local jdk collector
    for jdk in $(jdk_homes); do
        for collector in G1 Parallel Serial; do
            echo "$jdk $collector"
            prof-record -e nativemem -o out.jfr -- \
                "$jdk/bin/java" "-XX:+Use${collector}GC" -Xms2g -cp "$WORKLOADS" OffHeap
            report out.jfr
            assert_off_heap
        done
    done
}

@test "a heap that grows is no leak, on every JDK" {
    cat >Grow.java <<'JAVA'
public class Grow {
    public static void main(String[] arguments) {
        byte[][] kept = new byte[200][];
        for (int i = 0; i < kept.length; i++) kept[i] = new byte[1 << 20];
    }
}
JAVA
    javac -source 8 -target 8 -Xlint:-options Grow.java
    local jdk
    for jdk in $(jdk_homes); do
        prof-record -e nativemem -o out.jfr -- "$jdk/bin/java" -Xms8m -Xmx1g Grow
        report out.jfr
        assert_between "$(bytes leaks.txt)" 1 $((50 * MIB))
    done
}

@test "an attach finds the same on every JDK, with jemalloc too" {
    local jdk allocator
    for jdk in $(jdk_homes); do
        for allocator in "" libjemalloc.so.2; do
            rm -f go
            LD_PRELOAD=$allocator start_target "$jdk/bin/java" -cp "$WORKLOADS" OffHeap go
            prof-attach start -e nativemem "$target"
            await_hooks
            touch go
            wait_until has_said "done"
            prof-attach stop -o out.jfr "$target"
            kill "$target"
            report out.jfr
            assert_off_heap
        done
    done
}

@test "nor are the collector's tables, which grow with the heap" {
    require_jdk 11
    local jdk
    for jdk in $(jdks_from 11); do
        prof-record --nativemem 0 -o out.jfr -- "$jdk/bin/java" -XX:+UseG1GC -Xms8m -Xmx1g \
            -Xlog:gc+ergo+heap=debug:gc.log -cp "$WORKLOADS" Leaking 200
        grep -qi 'expand the heap' gc.log
        report out.jfr
        (($(bytes all.txt 'VMThread::run;') > 0))
        assert_equal "$(bytes all.txt 'VMThread::run;.*commit_memory.*;mmap ')" 0
    done
}

@test "jfrconv finds our totals and our leaks" {
    require_async_profiler
    prof-record -e nativemem -o mixed.jfr -- "$WORKLOADS/blocks" mixed
    assert_same_as_jfrconv mixed.jfr leak_steadily hand_over churn_small
    prof-record --nativemem 0 -o mappings.jfr -- "$WORKLOADS/blocks" mappings
    assert_same_as_jfrconv mappings.jfr unmap_in_part remap
    prof-record -e nativemem -o java.jfr -- java -cp "$WORKLOADS" OffHeap
    assert_same_as_jfrconv java.jfr leakUnsafe freeUnsafe
}

@test "we find jfrconv's totals and leaks in async-profiler's recordings" {
    require_async_profiler
    LD_PRELOAD=$ASPROF_HOME/lib/libasyncProfiler.so ASPROF_COMMAND=start,nativemem,file=forms.jfr \
        "$WORKLOADS/blocks" forms
    assert_same_as_jfrconv forms.jfr keep_forms free_forms grow
    java "-agentpath:$ASPROF_HOME/lib/libasyncProfiler.so=start,nativemem,file=java.jfr" \
        -cp "$WORKLOADS" OffHeap
    assert_same_as_jfrconv java.jfr leakUnsafe freeUnsafe
    assert_between "$(bytes leaks.txt leakUnsafe)" 600000000 601000000
}

@test "async-profiler's sampled blocks are said to have no weights" {
    require_async_profiler
    local interval
    for interval in 0 100k; do
        LD_PRELOAD=$ASPROF_HOME/lib/libasyncProfiler.so \
            ASPROF_COMMAND=start,nativemem=$interval,file=$interval.jfr "$WORKLOADS/blocks" forms
    done
    run -0 prof-report 0.jfr
    refute_output --partial 'no weights'
    run -0 prof-report 100k.jfr
    assert_output --partial 'no weights'
}

@test "hooks go in and out while threads allocate and libraries come and go" {
    require_ptrace
    "$WORKLOADS/malloc_loop" 600 2 4000 3>&- &
    local allocating=$!
    "$WORKLOADS/blocks" reload "$WORKLOADS/liblate_blocks.so" 3>&- &
    local loading=$!
    started+=("$allocating" "$loading")
    local pid
    for _ in $(seq 15); do
        for pid in "$allocating" "$loading"; do
            prof-attach -q -e nativemem,nativelock -d 100ms -o "$pid.jfr" "$pid"
        done
    done
    kill -0 "$allocating" "$loading"
    report "$allocating.jfr"
    assert_percent all.txt ';loop;malloc ' 100 100
    # Each thread may hold one block as the recording ends.
    assert_between "$(bytes leaks.txt)" 0 $((2 * MIB))
}
