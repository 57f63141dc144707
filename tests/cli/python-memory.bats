#!/usr/bin/env bats
# The allocation of Python's objects, and those that stay.
# shellcheck disable=SC2154 # start_target sets `target`

load helpers
load recording
load targets
load python

readonly MEGABYTE=1048576

# bytes_at COLLAPSED LINE: of the stacks that end in that line of the workload.
bytes_at() {
    samples "$1" "\\(objects\\.py:$2\\) [0-9]+\$"
}

marked() {
    line_of objects.py "# at: $1"
}

# assert_as_tracemalloc RECORDING TRUTH
assert_as_tracemalloc() {
    local line bytes
    prof-report --leak --lines -f collapsed -o leaks "$1"
    assert_equal "$(wc -l <"$2")" 4
    while read -r line bytes; do
        echo "line $line"
        # The smallest that is left to chance has 1,700 samples, and this is four standard errors.
        assert_near "$(bytes_at leaks "$line")" "$bytes" 10
    done <"$2"
    assert_between "$(bytes_at leaks "$(marked churn)")" 0 10000
}

@test "alloc gives each line its bytes, and --leak agrees with tracemalloc" {
    "$PYTHON" "$SCENES/objects.py" oracle >truth
    run -0 prof-record --alloc 4k --live -o objects.jfr -- "$PYTHON" "$SCENES/objects.py" work
    assert_output --partial ' 0 dropped'
    refute_output --partial 'missing'
    assert_as_tracemalloc objects.jfr truth

    prof-report -e alloc --lines -f collapsed -o allocated objects.jfr
    assert_near "$(bytes_at allocated "$(marked churn)")" 100000000 5
    assert_near "$(bytes_at allocated "$(marked large)")" $((8 * MEGABYTE)) 1
    assert_percent allocated "$(calls '<module>' work churn | sed 's/py/py:[0-9]+/g')" 100 100 ';churn '
}

@test "the program's own tracemalloc and debug allocator work beside it" {
    prof-record -q --alloc 4k --live -o both.jfr -- "$PYTHON" -X dev "$SCENES/objects.py" oracle >truth
    assert_as_tracemalloc both.jfr truth
}

@test "what a forked child frees is still its parent's" {
    prof-record -q --alloc 16k --live -o forked.jfr -- "$PYTHON" "$SCENES/objects.py" free_in_child
    prof-report --leak --lines -f collapsed -o leaks forked.jfr
    assert_near "$(bytes_at leaks "$(marked small)")" 24100000 10
    assert_near "$(bytes_at leaks "$(marked large)")" $((8 * MEGABYTE)) 1
}

@test "nativemem carries Python's frames" {
    run -0 prof-record --nativemem 64k -o native.jfr -- "$PYTHON" "$SCENES/objects.py" keep_large
    refute_output --partial warning
    prof-report -e nativemem --lines -f collapsed -o native native.jfr
    assert_near "$(samples native ";keep_large \\(objects\\.py:$(marked large)\\);.*alloc ")" $((8 * MEGABYTE)) 2
}

@test "by attach, time after time, and the allocator is put back" {
    require_ptrace
    start_target "$PYTHON" "$SCENES/objects.py" serve
    for _ in 1 2; do
        prof-attach start --live "$target"
        assert_equal "$(ask_target)" hooked
        prof-attach stop -o attached.jfr "$target"
        assert_equal "$(ask_target)" unhooked
        prof-report --leak --lines -f collapsed -o leaks attached.jfr
        assert_near "$(bytes_at leaks "$(marked large)")" $((8 * MEGABYTE)) 1
    done
    run -0 prof-attach list "$target"
    assert_line --regexp '^alloc +yes'
}
