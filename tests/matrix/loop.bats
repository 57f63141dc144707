#!/usr/bin/env bats
# --loop on every JDK, and the cases that take long.
# shellcheck disable=SC2034,SC2154,SC2016 # loop.bash reads `jdk` and sets `recorder`; commands are for sh

load ../cli/helpers
load ../cli/recording
load ../cli/targets
load ../cli/loop

@test "no event is lost or repeated at a rotation, on each JDK that has live" {
    require_jdk 11
    for jdk in $(jdks_from 11); do
        rm -f p-*.jfr
        check_every_event_across_rotations
    done
}

@test "--jfrsync gives each of the JDK's events to one file" {
    for jdk in $(jdk_homes); do
        rm -f p-*.jfr
        check_flights_across_rotations
    done
}

@test "probes, perf events and --proc go on across rotations" {
    require_namespaces
    require_perf_events
    unshare --pid --fork --mount-proc prof-record --probe file -e page-faults --proc 1 --loop 1 -o 'p-%n.jfr' -- \
        java "${JVM_OPTIONS[@]}" Turnover 4 50 2>messages
    assert_equal "$(amount . -e page-faults --samples p-*.jfr)" \
        "$(sed -nE 's/.* ([0-9]+) perf event samples.*/\1/p' messages)"
    (($(amount 'Turnover\.main;Turnover\.serve' -e page-faults p-[2-9].jfr) > 0))
    (($(amount 'Turnover\.main;.*Churn00000' -e file --samples p-*.jfr) > 0))
    cat p-[2-9].jfr >later.jfr
    jfr summary later.jfr | grep -E 'profiler.ProcessSample +[1-9]'
}

@test "behind an output that stalls, the rate falls before any sample is dropped" {
    cat >deep.py <<'PYTHON'
import sys, time
sys.setrecursionlimit(5000)
def left(depth):
    return left(depth - 1) if depth else sum(range(20000))
def right(depth):
    return right(depth - 1) if depth else sum(range(20000))
while time.process_time() < 8:
    left(1500), right(1500)
open("finished", "w").close()
PYTHON
    prof-record -F 2000 -- /usr/bin/python3 deep.py 2>messages | { wait_until test -e finished && cat >out.jfr; }
    cat messages
    grep -q 'the rate was lowered' messages
    grep -q ' 0 dropped' messages
    assert_between "$(amount . -e cpu out.jfr)" 15000 17000
}

@test "%n{MAX} goes round, and --keep spares a name that was written again" {
    record_until enough --loop 1 --keep 2 -o 'p-%n{2}.jfr' \
        --on-rotate 'echo "$1" >>seen; [ $(wc -l <seen) -lt 3 ] || touch enough'
    wait "$recorder"
    assert_equal "$(head -n 3 seen | xargs)" 'p-0.jfr p-1.jfr p-0.jfr'
    assert_equal "$(echo p-*)" 'p-0.jfr p-1.jfr'
}

@test "a folder that goes away ends the recording, and not the command" {
    mkdir out
    run -125 prof-record --loop 1 -o 'out/p-%n.jfr' -- \
        sh -c 'until [ -e out/p-0.jfr ]; do sleep 0.1; done; mv out gone; sleep 1.5; echo survived'
    assert_line survived
    assert_line --partial 'cannot write out/p-'
}

@test "--loop takes a time of day" {
    record_until p-0.jfr --loop "$(date -d '3 seconds' +%T)" -o 'p-%n.jfr'
    wait_until test -e p-1.jfr
    assert_equal "$(echo p-*)" 'p-0.jfr p-1.jfr'
}
