# --trace on native functions.
# shellcheck disable=SC2154 # the helpers set it

load helpers
load recording
load targets
load perf-events

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    require_listed uprobes
}

# figure FUNCTION FIELD: from out.jfr, added up over overloads.
figure() {
    prof-report -q -e trace -f json out.jfr |
        jq --arg name "$1" "[.calls[].rows[] | select(.name == \$name) | .$2] | add"
}

@test "every call is counted, in threads, children and recursion" {
    prof-record --trace counted -o out.jfr -- "$OCCURRENCES" threads 5000
    assert_equal "$(figure counted calls)" 80000
    prof-record --trace counted -o out.jfr -- "$OCCURRENCES" child 1000
    assert_equal "$(figure counted calls)" 8000
    run -0 prof-record --trace descend -o out.jfr -- "$OCCURRENCES" recursion 100
    refute_output --partial warning
    assert_equal "$(figure descend calls)" 2000
}

@test "calls are timed, and only the slow ones have stacks" {
    prof-record --trace nap:1ms --trace often:1h -o out.jfr -- "$OCCURRENCES" naps 10
    prof-report -e trace --samples -f collapsed -o stacks.txt out.jfr
    assert_rounds 10 'nap '
    assert_equal "$(grep 'often [0-9]' stacks.txt)" '[counted calls];often 10'
    # Each nap sleeps for 2 ms or more, and three of four lie inside `often`.
    (($(figure nap p50_ns) >= 2000000 && $(figure often p50_ns) >= 5600000))
    prof-report -e trace -f collapsed -o times.txt out.jfr
    local inner
    inner=$(samples times.txt ';often;nap ')
    assert_between "$(figure often total_ns)" "$inner" \
        "$(prof-report -q -e trace -f json out.jfr | jq '.duration_ns')"
}

@test "exceptions and longjmp still work, and such calls are counted" {
    run -0 prof-record --trace 'shapes::*' -o out.jfr -- "$OCCURRENCES" library 100
    assert_line "done"
    assert_output --partial '400 calls were not seen to return'
    assert_equal "$(figure shapes::check calls) $(figure shapes::area calls)" '800 800'
    run -0 prof-record --trace leap -o out.jfr -- "$OCCURRENCES" leaps 100
    assert_equal "$(figure leap calls)" 800
}

@test "CPU samples inside a traced function keep their whole stacks" {
    prof-record -e cpu -F 1000 --trace inside -o out.jfr -- "$OCCURRENCES" windows 10
    prof-report -e cpu -f collapsed -o stacks.txt out.jfr
    assert_percent stacks.txt '^_start;.*;run_windows;inside;' 99 100 ';inside;'
    assert_equal "$(figure inside calls)" 10
}

@test "a running program is traced without the agent" {
    start_target "$OCCURRENCES" threads 100 go
    prof-attach start --trace counted -o out.jfr "$target"
    run -1 grep libprofagent "/proc/$target/maps"
    touch go
    wait "$target"
    has_all_calls() { (($(figure counted calls) == 1600)); }
    wait_until has_all_calls
}

@test "a pattern that matches nothing, or too much, is reported" {
    run -0 prof-record --trace countd --trace 'pthread_*' -o out.jfr -- "$OCCURRENCES" calls 1
    assert_output --regexp "'countd' matched nothing.*nearest names are counted"
    assert_output --regexp 'pthread_\*: it is left out, since it matches [0-9]+ functions'
}
