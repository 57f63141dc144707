#!/usr/bin/env bats
# How far the gate can be trusted: in simulation, and in the recipe of docs/diff.md.

load helpers

# simulate TRIALS RUNS GROWTH_PERCENT: sets failed, blamed and covered, in percent.
simulate() {
    python3 "$ROOT/tests/oracles/simulate_gate.py" "$@" | tee figures
    { read -r _ failed && read -r _ blamed && read -r _ covered; } <figures
}

@test "five unchanged runs a side raise at most 5% false alarms" {
    simulate 150 5 0
    assert_between "$failed" 0 5
    assert_between "$covered" 92 100
}

@test "five runs a side catch 95% of 60% regressions in a 7% function" {
    simulate 60 5 60
    assert_between "$blamed" 95 100
    assert_between "$covered" 90 100
}

@test "the Makefile of the manual passes a benchmark, and stops one that parses three times" {
    # shellcheck disable=SC2016
    sed -n '/^```make$/,/^```$/{/^```/d;p}' "$ROOT/docs/diff.md" >Makefile
    # The interpreter alone keeps short runs alike, with no compiler in the background.
    benchmark="java -Xint -Xshare:auto -cp $BUILD/workloads Orders 300"
    # A generous limit keeps the one false alarm in forty from failing this test.
    run -0 make -s gate LIMIT=100% BASE="$benchmark 1" NEW="$benchmark 1"
    assert_line --partial 'Passed'
    run -2 make -s gate BASE="$benchmark 1" NEW="$benchmark 3"
    assert_line --partial 'Regression'
    grep -m 1 -F '**regression**' profiles/diff.md | grep -F Json.
    [[ -s profiles/diff.html ]]
}
