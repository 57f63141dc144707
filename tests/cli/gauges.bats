#!/usr/bin/env bats
# The levels that every recording carries, and prof-heat's plots of them.
# shellcheck disable=SC2154 # record_levels and start_target set variables

load helpers
load recording
load targets
load heat
load gauges

# series GAUGE LEVEL...: a reading of so many MiB in each second.
series() {
    local second=0 level
    for level in "${@:2}"; do
        echo "$1 $((second++ * 1000)) $((level << 20))"
    done
}

growth_of() {
    series heap "$@" | recording $# | prof-heat -q -f json |
        jq -r '.gauges[].growth | if . then "\(.start_ms) \(.end_ms) \(.amount / 1048576)" else . end'
}

@test "a JVM's levels are those of its own beans, even with no shared counters" {
    record_levels "$(jdk_homes | head -n 1)" -XX:+UseSerialGC -XX:+PerfDisableSharedMem
    assert_heap_is_what_is_kept
    assert_between "$(last_reading levels.jfr heap)" "$heap" $((heap + (8 << 20)))
    assert_equal "$(last_reading levels.jfr collections)" "$collections"
    assert_counters_are_the_beans

    run -0 jfr print --json --events JavaThreadStatistics levels.jfr
    assert_equal "$(jq '.recording.events[-1].values.activeCount' <<<"$output")" "$threads"
    run -0 jfr summary levels.jfr
    assert_line --regexp 'jdk.GCHeapMemoryUsage +[1-9]'
    assert_line --regexp 'jdk.ResidentSetSize +[1-9]'
    assert_line --regexp 'jdk.ClassLoadingStatistics +[1-9]'
}

@test "an idle program that is sampled from outside has its size and threads, and is still empty" {
    require_perf_events
    start_target bash -c 'echo ready; exec sleep 100'
    prof-record -q -o idle.jfr -p "$target" 3>&- &
    local recorder=$!
    wait_until has_readings idle.jfr 2
    kill -INT "$recorder"
    wait "$recorder"

    local kilobytes
    kilobytes=$(awk '/^VmRSS/ { print $2 }' "/proc/$target/status")
    assert_between "$(last_reading idle.jfr resident)" $((kilobytes * 900)) $((kilobytes * 1150))
    assert_equal "$(last_reading idle.jfr threads)" 1
    assert_equal "$(readings idle.jfr heap)" ''
    run -0 prof-report --from 1s -f collapsed idle.jfr
    refute_output --regexp 'resident|threads'
}

@test "a started recording keeps the gauges for its dump" {
    start_java
    prof-attach -q start "$target"
    has_heap() {
        prof-attach -q dump -o dump.jfr "$target" && (($(last_reading dump.jfr heap) > 0))
    }
    wait_until has_heap
    prof-attach -q stop -o /dev/null "$target"
}

@test "the JDK's own recordings give the same levels" {
    touch stop
    java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:StartFlightRecording=filename=jdk.jfr \
        -cp "$WORKLOADS" Levels
    jfr print --json --events GCHeapSummary,ClassLoadingStatistics jdk.jfr >events.json
    assert_equal "$(last_reading jdk.jfr collections)" \
        "$(jq '[.recording.events[].values.gcId // empty] | max + 1' events.json)"
    run -0 jq '.recording.events[].values | .heapUsed // empty' events.json
    assert_output --regexp '^[0-9]'
    assert_equal "$(readings jdk.jfr heap | grep -cxFf - <(echo "$output"))" "${#lines[@]}"
}

@test "a process is plotted once, though the JDK's recorder tells of it too" {
    prof-record -q --jfrsync default -o both.jfr -- java -XX:TieredStopAtLevel=1 -Xmn4m \
        -cp "$WORKLOADS" LateLeak 2
    run -0 jq -c '[.gauges[] | select(.name == "heap") | .command]' <(prof-heat -f json both.jfr)
    assert_output '["java"]'
}

@test "gauges change no report" {
    samples_between 0 2000 main 'main;work' >events
    recording 3 <events >plain.jfr
    { cat events && series heap 1 2 3 && echo 'resident 2900 7 2'; } | recording 3 >gauged.jfr
    local format
    for format in text collapsed json perf-script pprof html; do
        prof-report -f "$format" plain.jfr &>expected
        prof-report -f "$format" gauged.jfr 2>&1 | cmp expected -
    done
    prof-diff plain.jfr plain.jfr &>expected
    prof-diff gauged.jfr gauged.jfr 2>&1 | cmp expected -
    run -0 prof-report -f collapsed <(series heap 1 2 3 | recording 3)
    assert_output 'prof-report: warning: the input holds no samples'
}

@test "the time and the process select gauges, and nothing else does" {
    { series resident 1 2 3 4 && echo 'resident 1500 7 2'; } | recording 4 >two.jfr
    prof-report -q --from 1s --to 3s --thread nobody -I nothing --pid 1 -o cut.jfr two.jfr
    assert_equal "$(readings cut.jfr resident | xargs)" '2097152 3145728'
    run -0 jq -c '[.gauges[].pid]' <(prof-heat -q -f json two.jfr)
    assert_output '[1,2]'
    run -0 prof-heat two.jfr
    assert_line 'Levels of app (1), the largest; --pid chooses another.'
}

@test "growth is dated from the last reading before it" {
    assert_equal "$(growth_of 10 50 50 50 50 50 60 70 80 90)" '5000 9000 40'
    assert_equal "$(growth_of 20 20 20 20 60 100 100 100 100 100)" '3000 5000 80'
    assert_equal "$(growth_of 10 20 30 40 50 60)" '0 5000 50'
    assert_equal "$(growth_of 20 26 21 27 22 28 23 45 60 82 95 118)" '6000 11000 95'
}

@test "a start-up, a heap's teeth and a passing peak are no growth" {
    assert_equal "$(growth_of 10 80 100 100 100 100 100 100)" null
    assert_equal "$(growth_of 10 40 70 100 10 40 70 100 10 40 70 100)" null
    assert_equal "$(growth_of 50 50 50 50 200 200 50 50)" null
}

@test "the text plots the levels under what was allocated" {
    {
        series heap 10 10 10 10 10 45 80 80
        echo 'alloc 4500 0 main - main byte[] 73400320 16'
    } | recording 8 >leak.jfr
    COLUMNS=52 run -0 prof-heat leak.jfr
    assert_line 'alloc                 █       70 MiB in all'
    assert_line 'heap         ▁▁▁▁▁▁▁▁▁▁▅▅████ 10 MiB to 80 MiB'
    assert_line 'Growth: heap by 70 MiB, from 4s to 6s.'
}
