#!/usr/bin/env bats
# Go and other programs that cannot take the agent. GO names the compiler to test, if not `go`.

load helpers
load recording

setup_file() {
    export PROGRAMS=$BATS_FILE_TMPDIR
    cd "$ROOT/tests/workloads/go" || return
    local build=("${GO:-go}" build -buildvcs=false)
    export CGO_ENABLED=0 GOCACHE=${GOCACHE:-$BUILD/go-cache}
    "${build[@]}" -o "$PROGRAMS/split" split/main.go
    "${build[@]}" -ldflags='-s -w' -o "$PROGRAMS/stripped" split/main.go
    "${build[@]}" -ldflags='-s -w -buildid=' -buildmode=pie -o "$PROGRAMS/movable" split/main.go
    "${build[@]}" -o "$PROGRAMS/launcher" launcher/main.go
    "${build[@]}" -ldflags='-s -w' -o "$PROGRAMS/library" library/main.go
    CC=cc CGO_ENABLED=1 "${build[@]}" -o "$PROGRAMS/cgo" cgo/main.go
}

record() {
    require_perf_events
    prof-record -F 4000 -f collapsed -o go.txt "$@"
}

@test "a Go program's split is found, stripped or not, with its inlined function" {
    for program in split stripped movable; do
        record -- "$PROGRAMS/$program" 0.7
        assert_percent go.txt ';main\.sixty;main\.spin' 56 64 'main\.spin'
        assert_percent go.txt ';main\.thirty;main\.spin' 26 34 'main\.spin'
        assert_percent go.txt ';main\.ten;main\.spin' 7 13 'main\.spin'
        assert_percent go.txt 'main\.spin;main\.mix' 40 100 'main\.spin'
        assert_percent go.txt '^runtime\.goexit;runtime\.main;main\.main;' 100 100 'main\.spin'
        assert_percent go.txt '\[incomplete\]' 0 1
    done
}

@test "a stripped Go program's lines are those of its source" {
    record --lines -- "$PROGRAMS/stripped" 0.2
    source=$ROOT/tests/workloads/go/split/main.go
    call=$(grep -n 'value = mix' "$source" | cut -d : -f 1)
    sixty=$(grep -n '^func sixty' "$source" | cut -d : -f 1)
    assert_percent go.txt "main\.sixty:$sixty;main\.spin:$call;main\.mix" 100 100 'sixty.*mix'
}

@test "cgo's stacks join the Go function that made the call" {
    record -- "$PROGRAMS/cgo"
    assert_percent go.txt 'main\.main;main\.viaKeeper;.*keeps_pointer' 99 100 ';keeps_pointer'
    assert_percent go.txt 'main\.main;main\.viaBorrower;.*borrows_pointer' 50 100 ';borrows_pointer'
    assert_percent go.txt 'main\.main;main\.viaOther;.*also_borrows' 50 100 ';also_borrows'
    assert_equal "$(samples go.txt 'via(Keeper|Other);.*;borrows_pointer|via(Keeper|Borrower);.*;also_borrows')" 0
}

@test "the shares of a real Go program's functions are those of its own profiler" {
    record -- "$PROGRAMS/library" own.pprof
    assert_percent go.txt '\[incomplete\]' 0 1
    "${GO:-go}" tool pprof -top -cum -nodecount=1000 own.pprof >own.txt
    total=$(prof-report -f collapsed --samples own.pprof | samples -)
    for function in go/format.Source go/parser.ParseFile runtime.mallocgc encoding/json.Unmarshal; do
        theirs=$(awk -v name="$function" '$6 == name { print $5 + 0 }' own.txt)
        # Four deviations of a share of so few samples, and what signals cost.
        margin=$(awk -v n="$total" -v p="${theirs:-0}" 'BEGIN { print 4 + 4 * sqrt((p + 2) * (100 - p) / n) }')
        assert_between "$(awk -v ours="$(percent go.txt ";${function}[; ]")" -v p="${theirs:-0}" \
            'BEGIN { print ours - p }')" "-$margin" "$margin"
    done
}

@test "a static program is followed through exec, fork and posix_spawn" {
    printf 'all:\n\t@stripped 0.3\n' >Makefile
    export PATH=$PROGRAMS:$PATH
    for command in 'env stripped 0.3' 'timeout 60 stripped 0.3' 'make -s' 'launcher stripped 0.3'; do
        # shellcheck disable=SC2086 # several words
        record -- $command
        assert_between "$(samples go.txt 'main\.main')" 900 1400
    done
}

@test "a static program's child that takes the agent is counted once" {
    record -- "$PROGRAMS/launcher" "$WORKLOADS/inlined" 0.3
    assert_between "$(samples go.txt)" 1100 1500
    assert_between "$(samples go.txt ';outer')" 600 1300
}

@test "a static program keeps its status, and says what it cannot give" {
    run -1 prof-record -o static.jfr -- "$PROGRAMS/launcher" false
    require_perf_events
    run -0 prof-record -e cpu,wall -o static.jfr -- "$PROGRAMS/split" 0.05
    assert_output --partial 'has only CPU samples'
    run -0 prof-record -e ctimer -o static.jfr -- "$PROGRAMS/split" 0.05
    assert_output --partial 'takes the cpu event'
}
