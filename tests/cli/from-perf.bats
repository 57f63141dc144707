#!/usr/bin/env bats
# Our tools beside perf: the manual's commands, and figures that must be perf's own.

load helpers
load recording
load targets

require_perf() {
    require_tool perf
    perf record -q -N -o /dev/null -- true || skip "perf cannot record here"
}

# Many tests ask our own tools whether to skip, so a fault in the answer would only hide them.
@test "where perf can record, our tools say that they can" {
    require_perf
    run -0 prof-record -o /dev/null -- true
    assert_output --partial '(cpu)'
    run -0 prof-attach list
    assert_line --regexp '^page-faults +yes '
    local name
    for name in context-switches mem:ADDRESS FUNCTION uprobes kprobe:FUNCTION; do
        assert_line --regexp "^ *$name +(yes|no) "
    done
}

@test "the commands in the manual's tables run" {
    require_perf
    printf '#!/bin/sh\nexec %q 0.05\n' "$WORKLOADS/inlined" >app
    chmod +x app
    "$WORKLOADS/inlined" 600 3>&- &
    started+=("$!")
    export PID=$! HOME=$PWD
    # shellcheck disable=SC2016 # Markdown's quotes
    grep '^| ' "$ROOT/docs/from-perf.md" | grep -oE '`[^`]+`' | tr -d '\\`' >commands.txt
    (($(wc -l <commands.txt) > 20))
    while read -r command; do
        echo "$command"
        bash -o pipefail -c "$command" >output.txt </dev/null
    done <commands.txt
}

# assert_as_perf FILE COLUMN OPTION: each symbol in perf's table has that share in ours.
assert_as_perf() {
    perf report -i "$1" --stdio "$3" --no-inline -g none --sort symbol 2>/dev/null >theirs.txt
    prof-report -i "$1" --stdio "$3" --top 0 >ours.txt
    python3 - "$2" <<'END'
import collections, re, sys
ours = {}
for line in open("ours.txt"):
    row = re.match(r" *([\d.]+)% +(?:([\d.]+)% +)?[\d.,]+ \w+  (.*?)(_\[k\])?$", line)
    if row:
        ours[row[3], bool(row[4])] = float(row[int(sys.argv[1])])
theirs = collections.Counter()
for line in open("theirs.txt"):
    row = re.match(r" *([\d.]+)% +(?:[\d.]+% +)?\[(.)\] (?!0x|0000)([^@\s]+)(@plt)?", line)
    if row:
        theirs[row[3] + (row[4] or ""), row[2] == "k"] += float(row[1])
wrong = {name: (share, ours.get(name)) for name, share in theirs.items()
         if abs(share - ours.get(name, 0)) > 0.1}
print(wrong)
assert sum(theirs.values()) > 20 and not wrong
END
}

@test "--stdio gives each symbol perf report's share, with and without --children" {
    require_perf
    perf record -q -N -F 4000 -g -o framed.data -- sh -c \
        "$WORKLOADS/inlined 0.1; sqlite3 :memory: 'with recursive n(i) as (select 1 union all
         select i + 1 from n where i < 100000) select count(distinct hex(i)) from n' >/dev/null"
    assert_as_perf framed.data 1 --no-children
    cc -O2 -g -fno-omit-frame-pointer -o framed "$ROOT/tests/workloads/native/inlined.c"
    # A program's start and end have code without unwinding rules, where the two guess differently.
    ./framed 600 3>&- &
    started+=("$!")
    wait_until has_used "$!" 2
    perf record -q -N -F 2000 --call-graph dwarf,4096 -o copied.data -p "$!" -- sleep 0.3
    assert_as_perf copied.data 1 --no-children
    assert_as_perf copied.data 2 --children
}

@test "perf-script output has the form that FlameScope reads, and stackcollapse-perf.pl's totals" {
    prof-record -F 1000 -o app.jfr -- "$WORKLOADS/inlined" 0.1
    prof-report -f perf-script -o app.txt app.jfr
    count=$(prof-report -f collapsed app.jfr | samples -)
    assert_equal "$(grep -cE '^[^[:space:]].* +[0-9]+\.[0-9]+: .+:' app.txt)" "$count"
    assert_equal "$(grep -E '^[[:space:]]' app.txt | grep -cvE '^[[:space:]]+[0-9a-f]+ .+ \(.*\)$')" 0

    [[ -n ${FLAMEGRAPH_HOME:-} ]] || return 0
    perl "$FLAMEGRAPH_HOME/stackcollapse-perf.pl" app.txt >theirs.txt
    prof-report -f collapsed app.jfr >ours.txt
    assert_equal "$(percent theirs.txt ';outer;.*inlined_leaf')" "$(percent ours.txt ';outer;.*inlined_leaf')"
}
