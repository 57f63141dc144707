#!/usr/bin/env bats
# Public profiles give the figures that other tools found in them, as CORPUS/MANIFEST.tsv lists.

load helpers

REFUSED='v0\.9|legacy-gperftools|unreadable'

# total FILE OPTION...
total() {
    prof-report -q -f json --top 1 "${@:2}" "$1" 2>/dev/null | sed -n 's/^  "total": \(.*\),$/\1/p'
}

# The sum over every event of the file.
total_of_all() {
    prof-report -q -f json --top 1 "$1" 2>/dev/null | jq -r '.events[].name' |
        while IFS= read -r event; do
            total "$1" -e "$event" "$2"
        done | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# measure FILE KEY: prints the figure, or "none" for a key that is not one.
measure() {
    case $2 in
    sum | sum_after) total "$1" ;;
    samples) total_of_all "$1" --samples ;;
    period_sum) total_of_all "$1" --total ;;
    samples.*) total "$1" -e "${2#*.}" --samples ;;
    total.*) total "$1" -e "${2#*.}" --total ;;
    jdk.* | datadog.*) total "$1" -e "$2" --samples ;;
    *) echo none ;;
    esac
}

check_folder() {
    require_corpus
    local file expected pair actual checked=0 wrong=''
    while IFS=$'\t' read -r file expected; do
        for pair in $expected; do
            actual=$(measure "$CORPUS/$file" "${pair%=*}")
            [[ $actual != none ]] || continue
            checked=$((checked + 1))
            [[ $actual == "${pair##*=}" ]] || wrong+="$file: $pair, but got '$actual'"$'\n'
        done
        prof-report -q -o /dev/null "$CORPUS/$file" || wrong+="$file is refused"$'\n'
    done < <(cut -f 1,7 "$CORPUS/MANIFEST.tsv" | grep "^$1/" | grep -vE "$REFUSED")
    assert_equal "$wrong" ''
    assert_between "$checked" 1 1000
}

@test "JFR" {
    check_folder jfr
}

@test "perf script text" {
    check_folder perf-script
}

@test "perf.data" {
    check_folder perf-data
}

@test "collapsed text" {
    check_folder collapsed
}

@test "pprof" {
    check_folder pprof
}

@test "what cannot be read is refused with its cause" {
    require_corpus
    for file in "$CORPUS"/jfr/*-v0.9.jfr; do
        run -2 prof-report "$file"
        assert_output --partial 'format 0.9'
    done
    run -2 prof-report "$CORPUS/jfr/datadog-stripped-unreadable.jfr"
    assert_output --partial 'type id'
    run -2 prof-report "$CORPUS/pprof/legacy-gperftools.cpu"
    assert_output --partial 'legacy gperftools'
}

@test "perf script text that we write reads back as the same stacks" {
    require_corpus
    for file in "$CORPUS"/perf-script/speedscope-*; do
        prof-report -q -o direct.collapsed "$file"
        prof-report -f perf-script "$file" | prof-report -q -f collapsed | diff - direct.collapsed
    done
}
