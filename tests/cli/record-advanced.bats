#!/usr/bin/env bats
# The options that few recordings need: --jfrsync, --proc, --features and their kin.
# shellcheck disable=SC2154 # start_java sets `target`

load helpers
load recording
load targets

# jfr_count FILE EVENT: by the JDK's own reader.
jfr_count() {
    jfr summary "$1" | awk -v event="$2" '$1 == event { count = $2 } END { print count + 0 }'
}

allowed_cpus() {
    python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)))'
}

# Two copies of a program, each held to a CPU of its own.
record_pinned() {
    read -r first second _ < <(allowed_cpus)
    [[ -n $second ]] || skip "needs two CPUs"
    prof-record -F 1000 "$@" -f collapsed -o pinned.txt -- sh -c "
        taskset -c $first $WORKLOADS/inlined 0.2 & taskset -c $second $WORKLOADS/inlined 0.4; wait"
}

@test "--record-cpu begins each stack with the CPU that it ran on" {
    record_pinned --record-cpu
    assert_between "$(samples pinned.txt "^inlined;CPU-$first;.*;main")" 170 230
    assert_between "$(samples pinned.txt "^inlined;CPU-$second;.*;main")" 360 440
}

@test "--record-policy begins each stack with its thread's scheduling policy" {
    require_ptrace
    chrt --batch 0 "$WORKLOADS/inlined" 600 >/dev/null 3>&- &
    started+=("$!")
    wait_until has_used "$!" 2
    prof-attach start -F 1000 -e cpu --wall 5ms --record-policy -o policies.jfr "$!"
    wait_until has_samples policies.jfr 20
    prof-attach stop "$!"
    for event in cpu wall; do
        prof-report -e "$event" -f collapsed -o stacks.txt policies.jfr
        assert_percent stacks.txt '^.SCHED_BATCH.;' 100 100 ';main'
    done
}

@test "--nobatch gives other tools an execution sample for each wall sample, and us the same" {
    prof-record --wall 10ms --nobatch -o single.jfr -- sleep 0.3
    prof-report -e wall -f collapsed -o wall.txt single.jfr
    count=$(samples wall.txt)
    ((count >= 5))
    jfr print --json --events jdk.ExecutionSample single.jfr >events.json
    assert_equal "$(jq '[.recording.events[].values.startTime] | unique | length' events.json)" "$count"
    run -0 prof-report -q -e cpu -f collapsed single.jfr
    assert_output ''
}

@test "--target-cpu keeps only that CPU's samples" {
    read -r _ second _ < <(allowed_cpus)
    record_pinned --target-cpu "${second:-0}" 2>messages.txt
    assert_between "$(samples pinned.txt ';main')" 360 450
    run -1 grep 'has no samples' messages.txt
}

@test "a program that is sampled from outside gets its CPU and its addresses too" {
    require_perf_events
    read -r cpu _ < <(allowed_cpus)
    taskset -c "$cpu" "$WORKLOADS/inlined" 600 >/dev/null 3>&- &
    started+=("$!")
    wait_until has_used "$!" 2
    prof-attach -F 1000 -d 0.5 --record-cpu --features pcaddr -f collapsed -o outside.txt "$!"
    assert_percent outside.txt "^CPU-$cpu;" 100 100 ';main'
    assert_percent outside.txt ';0x[0-9a-f]+ [0-9]+$' 80 100 ';main'
}

@test "pcaddr gives the address of an instruction in the leaf function" {
    cat >spin.c <<'END'
#include "workload.h"
OWN_FRAME void spinning(void) { spin_for(0.2); }
int main(void) { spinning(); }
END
    cc -O1 -no-pie -I "$ROOT/tests/workloads/native" -o spin spin.c
    read -r start size _ < <(nm -S spin | grep ' spinning$')
    prof-record -F 1000 --features pcaddr -f collapsed -o spin.txt -- ./spin
    addresses=$(sed -nE 's/.*;spinning;(0x[0-9a-f]+) [0-9]+$/\1/p' spin.txt)
    assert_percent spin.txt ';spinning;0x' 80 100 ';spinning'
    for address in $addresses; do
        ((address >= 16#$start && address < 16#$start + 16#$size))
    done
}

@test "vtable names the receivers of a virtual call, and comptask the method being compiled" {
    for jdk in $(jdk_homes); do
        prof-record -F 4000 --features vtable,comptask -f collapsed -o java.txt -- \
            "$jdk/bin/java" -cp "$WORKLOADS" Megamorphic 0.6
        assert_percent java.txt 'vtable chunks;Megamorphic.(One|Two|Three|Four)[; ]' 99 100 \
            'Megamorphic\.(virtuals|interfaces);vtable chunks'
        for class in One Two Three Four; do
            assert_percent java.txt "chunks;Megamorphic.${class}[; ]" 8 50 'vtable chunks'
        done
        assert_percent java.txt 'invoke_compiler_on_method;[A-Za-z][^;:]*\.[^;]*;' 99 100 \
            'invoke_compiler_on_method;.*::compile_method'
    done
}

@test "--signal leaves SIGTRAP alone, and the program keeps its own use of the signal" {
    prof-record -F 1000 --signal 40 -o status.jfr -- cat /proc/self/status >status.txt
    caught=$((16#$(awk '$1 == "SigCgt:" { print $2 }' status.txt)))
    assert_equal "$((caught >> (5 - 1) & 1)) $((caught >> (40 - 1) & 1))" '0 1'

    for signal in PROF 40/41; do
        prof-record -F 1000 --signal "$signal" -e cpu,wall -o own.jfr -- "$WORKLOADS/own_signals" 0.3
        has_samples own.jfr 200
    done
}

@test "a process keeps the signal of its first recording, and says so" {
    start_java
    prof-attach -d 0.1 --signal 40 -o first.jfr "$target"
    run -0 prof-attach -d 0.3 -e cpu,wall -o second.jfr "$target"
    assert_output --partial 'keeps the signal of its first recording'
    kill -0 "$target"
}

first_chunk_seconds() {
    python3 -c 'import struct, sys
ticks, rate = struct.unpack(">qq", open(sys.argv[1], "rb").read(64)[48:])
print(ticks / rate)' "$1"
}

@test "--clock changes the raw ticks, and no time that a reader shows" {
    before=$(python3 -c 'import time; print(time.monotonic())')
    prof-record --clock monotonic -o monotonic.jfr -- true
    after=$(python3 -c 'import time; print(time.monotonic())')
    assert_between "$(first_chunk_seconds monotonic.jfr)" "$before" "$after"

    before=$(date +%s.%N)
    prof-record --clock tsc -F 1000 -o tsc.jfr -- "$WORKLOADS/inlined" 0.05
    after=$(date +%s.%N)
    jfr print --json --events jdk.ExecutionSample tsc.jfr |
        jq -r '.recording.events[].values.startTime' | date -f - +%s.%N | sort -n >times.txt
    assert_between "$(head -n 1 times.txt)" "$before" "$after"
    assert_between "$(tail -n 1 times.txt)" "$before" "$after"
    assert_equal "$(prof-report -f collapsed --from 0s --to 1h tsc.jfr | samples -)" "$(wc -l <times.txt)"
    jfr print --json --events jdk.ResidentSetSize tsc.jfr |
        jq -r '.recording.events[0].values.startTime' >first.txt
    assert_between "$(date -f first.txt +%s.%N)" "$before" "$after"
}

@test "--proc notes the busy processes, and not the idle ones" {
    require_namespaces
    # shellcheck disable=SC2016 # for the inner shell
    unshare --pid --fork --mount-proc --kill-child sh -c '
        "$WORKLOADS/inlined" 600 "two words" & echo $! >busy.pid
        prof-record --proc 1 -o proc.jfr -- sleep 2.6'
    jfr print --json --events profiler.ProcessSample proc.jfr | jq '[.recording.events[].values]' >proc.json
    assert_equal "$(jq -r 'map(select(.name == "sleep")) | length' proc.json)" 0
    jq 'map(select(.name == "inlined"))[0]' proc.json >busy.json
    assert_equal "$(jq -r '"\(.pid) \(.ppid) \(.threads) \(.cmdLine)"' busy.json)" \
        "$(<busy.pid) 1 1 $WORKLOADS/inlined 600 two words"
    assert_between "$(jq .cpuPercent busy.json)" 0.01 1.05
}

@test "--jfrsync gives one file with the JDK's events and our samples" {
    for jdk in $(jdk_homes); do
        prof-record -F 1000 --jfrsync profile -o both.jfr -- \
            "$jdk/bin/java" -Djava.io.tmpdir="$PWD" -cp "$WORKLOADS" Split 0.3 >java.out 2>messages.txt
        jfr summary both.jfr >summary.txt
        assert_equal "$(awk '$1 == "jdk.JVMInformation" { print ($2 > 0) }' summary.txt)" 1
        ours=$(sed -nE 's/.* ([0-9]+) samples at .*/\1/p' messages.txt)
        assert_equal "$(jfr print --events jdk.ExecutionSample --stack-depth 1 both.jfr | grep -c '^jdk')" "$ours"
        assert_equal "$(prof-report -f collapsed both.jfr | samples -)" "$ours"
        assert_equal "$(find . -name 'prof-*.jfr')" ''
    done
}

@test "--jfrsync follows start, dump and stop, and then leaves the JVM" {
    start_java -Djava.io.tmpdir="$PWD"
    prof-attach start -e wall --jfrsync +jdk.JVMInformation+jdk.GarbageCollection "$target"
    jcmd "$target" GC.run
    prof-attach dump -o dump.jfr "$target"
    jcmd "$target" GC.run
    prof-attach stop -o stop.jfr "$target"
    assert_equal "$(jfr_count dump.jfr jdk.GarbageCollection) $(jfr_count stop.jfr jdk.GarbageCollection)" '1 2'
    prof-report -e wall -f collapsed stop.jfr | grep -q Stuck
    assert_between "$(jfr summary stop.jfr | awk '$1 == "Duration:" { print $2 }')" 0 600
    run -0 jcmd "$target" JFR.check
    assert_output --partial 'No available recordings'
    assert_equal "$(find . -name 'prof-*.jfr')" ''
}

flights_say() {
    jcmd "$target" JFR.check | grep -q "$1"
}

@test "the JDK's recorder ends with a collector that is killed" {
    start_java -Djava.io.tmpdir="$PWD"
    prof-attach --jfrsync +jdk.JVMInformation -o killed.jfr "$target" 3>&- &
    started+=("$!")
    wait_until flights_say running
    kill -KILL "$!"
    wait_until flights_say 'No available recordings'
    wait_until eval '! compgen -G "prof-*.jfr"'
}

@test "--jfrsync says why the JDK's events are missing, and the program runs on" {
    run -0 prof-record --jfrsync nonesuch -o none.jfr -- java -cp "$WORKLOADS" Split 0.01
    assert_output --regexp 'did not start.*nonesuch'
    run -0 prof-record --jfrsync default -o none.jfr -- true
    assert_output --partial 'no Java program ran'
}

@test "bad values of the advanced options are refused" {
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086 # several words
        run -125 prof-record $options -o refused.html -- true
        assert_output --partial "$message"
    done <<'END'
--signal 9|cannot use '9'
--signal 40/11|cannot use
--features vtable,nonesuch|no 'nonesuch'
--target-cpu 100000|CPUs are 0 to
--record-cpu -e wall|add -e cpu
--record-policy -e lock|for cpu, wall and perf
--proc 10ms|1s or more
--proc 5|only for JFR
--jfrsync absent.jfc|cannot find absent.jfc
END
}
