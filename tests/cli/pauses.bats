#!/usr/bin/env bats
# GC pauses and safepoints, against the JVM's own log.
# shellcheck disable=SC2154 # targets.bash sets `target`

load helpers
load recording
load targets

# java_with_log JDK ARGUMENT...: prints the command, one word a line. The log goes to jvm.log.
java_with_log() {
    rm -f jvm.log
    if (($(jdk_version "$1") == 8)); then
        printf '%s\n' "$1/bin/java" -Xloggc:jvm.log -XX:+PrintGCApplicationStoppedTime
    else
        printf '%s\n' "$1/bin/java" -Xlog:gc,safepoint:file=jvm.log
    fi
    printf '%s\n' -cp "$WORKLOADS" "${@:2}"
}

# record_pauses EVENT JDK ARGUMENT...
record_pauses() {
    local command
    mapfile -t command < <(java_with_log "${@:2}")
    prof-record -e "$1" -o pauses.jfr -- "${command[@]}" >target.out 2>messages.txt
}

# logged safepoints|reaching|stopped|collecting [FIRST_LINE]: a count or nanoseconds, from jvm.log.
logged() {
    tail -n "+${2:-1}" jvm.log | awk -v wanted="$1" '
        function after(word,    i) { for (i = 1; i < NF; i++) if ($i == word) return $(i + 1) }
        function add(total, reaching) {
            sum["safepoints"]++; sum["reaching"] += reaching; sum["stopped"] += total - reaching
        }
        /were stopped/ { add(1e9 * after("stopped:"), 1e9 * after("took:")) }
        /Reaching safepoint/ { add(after("Total:"), after("safepoint:")) }
        /Pause.*ms$/ { sum["collecting"] += 1e6 * $NF }
        /GC.*secs\]$/ { sum["collecting"] += 1e9 * $(NF - 1) }
        END { printf "%.0f\n", sum[wanted] }'
}

# recorded EVENT samples|total
recorded() {
    prof-report -q -e "$1" -f json pauses.jfr | jq ".$2"
}

# assert_share VALUE TRUTH LOW HIGH: in percent, give or take a millisecond.
assert_share() {
    assert_between "$1" $(($2 * $3 / 100 - 1000000)) $(($2 * $4 / 100 + 1000000))
}

# One safepoint may fall between the recording's end and the log's.
assert_safepoints() {
    local count
    count=$(logged safepoints)
    assert_between "$(recorded jdk.ExecuteVMOperation samples)" $((count - 1)) $((count + 1))
    assert_equal "$(recorded jdk.SafepointBegin samples)" "$(recorded jdk.ExecuteVMOperation samples)"
    assert_share "$(recorded jdk.ExecuteVMOperation total)" "$(logged stopped)" 90 110
    assert_between "$(recorded jdk.SafepointBegin total)" 1 $(($(logged reaching) + 50000000))
}

# assert_victims EVENT MARKER NANOSECONDS: only the running and the asking thread lost that time.
assert_victims() {
    local thread
    prof-report -q -e "$1" --total --threads -f collapsed -o lost.txt pauses.jfr
    for thread in victim main; do
        assert_share "$(samples lost.txt "^\\[$thread tid=[0-9]+\\];\\[$2\\] ")" "$3" 50 200
    done
    for thread in sleeper waiter listener 'Reference Handler'; do
        assert_share "$(samples lost.txt "^\\[$thread .*\\[$2\\]")" "$3" 0 50
    done
    assert_share "$(samples lost.txt '^\[victim .*SafepointSynchronize::block')" "$3" 0 25
}

@test "full collections are events, and the time lost to them is not charged to a method" {
    local jdk
    for jdk in $(jdk_homes); do
        record_pauses offcpu "$jdk" -Xmn200m -XX:+UseSerialGC Pauses 1.2 gc
        assert_share "$(recorded jdk.GCPhasePause total)" "$(logged collecting)" 99 115
        assert_equal "$(recorded jdk.GCPhasePause samples)" "$(grep -cE 'Pause (Full|Young)|GC \(' jvm.log)"
        assert_safepoints
        assert_victims offcpu 'GC pause' "$(logged collecting)"
    done
}

@test "thread dumps are safepoints, and no GC pauses" {
    local jdk
    for jdk in $(jdk_homes); do
        record_pauses sched "$jdk" -Xmn500m Pauses 1 dumps
        assert_safepoints
        assert_equal "$(recorded jdk.GCPhasePause samples)" "$(grep -cE 'Pause (Full|Young)|GC \(' jvm.log)"
        assert_victims sched safepoint $(($(logged stopped) + $(logged reaching) / 2))
        (($(jdk_version "$jdk") < 13)) ||
            assert_regex "$(jfr print --events jdk.ExecuteVMOperation pauses.jfr)" 'operation = "?ThreadDump'
    done
}

@test "an attach records the pauses that follow it, and none from before" {
    local jdk command first earlier total
    for jdk in $(jdk_homes); do
        rm -f go
        mapfile -t command < <(java_with_log "$jdk" -XX:+UseParallelGC -Xmn8m Pauses 0.5 gc go)
        start_target "${command[@]}"
        earlier=$(logged collecting)
        first=$(($(wc -l <jvm.log) + 1))
        prof-attach start -q -e lock "$target"
        touch go
        wait_until has_said "done"
        prof-attach stop -q -o pauses.jfr "$target"
        total=$(recorded jdk.GCPhasePause total)
        assert_share "$total" "$(logged collecting "$first")" 99 125
        assert_between "$(recorded jdk.ExecuteVMOperation total)" $((total * 9 / 10)) $((total + earlier))
        kill "$target"
    done
}

@test "without the JVM's counters there are still GC pauses, and the loss of safepoints is told" {
    record_pauses wall "$(jdk_homes | head -n 1)" -XX:-UsePerfData -XX:+UseSerialGC Pauses 0.1 gc
    assert_regex "$(<messages.txt)" 'safepoints were not recorded, since -XX:-UsePerfData'
    assert_share "$(recorded jdk.GCPhasePause total)" "$(logged collecting)" 99 115
    assert_equal "$(recorded jdk.ExecuteVMOperation samples)" 0
}
