#!/usr/bin/env bats
# Collapsed text, as people and programs really save it.

load helpers

CLEAN=$'main;café 2.5\nmain;step 2 100\nmain;wait 7'

# Reads standard input through a pipe, and expects CLEAN with no message.
assert_reads_as_clean() {
    run -0 prof-report --strict -f collapsed
    assert_output "$CLEAN"
}

@test "line endings, marks, blanks and comments change nothing" {
    printf '%s' "$CLEAN" | assert_reads_as_clean
    tr '\n' '\r' <<<"$CLEAN" | assert_reads_as_clean
    printf '\xef\xbb\xbf# took 12\r\n\r\n  main;wait\t7  \r\nmain; café  2.5\r\nmain;step 2 1e2\r\n' |
        assert_reads_as_clean
}

@test "UTF-16 and compression are taken off" {
    iconv -f UTF-8 -t UTF-16 <<<"$CLEAN" | assert_reads_as_clean
    iconv -f UTF-8 -t UTF-16 <<<"$CLEAN" | gzip | assert_reads_as_clean
}

@test "a pipe that pauses loses nothing" {
    { printf 'ma' && sleep 0.1 && printf '%s' "${CLEAN:2}"; } | assert_reads_as_clean
}

@test "two counts on every line are a comparison, and text shows the second" {
    run -0 prof-report -f collapsed <<<$'a;b 5 7\na;gone 3 0'
    assert_output $'a;b 7\na;gone 0'
}

@test "one line with one count, however late, makes the other numbers part of names" {
    { seq -f 'main;step %g 2' 20000 && echo 'main 1'; } >steps
    prof-report -f collapsed steps | diff - <(LC_ALL=C sort steps)
}

@test "a line without a count is skipped with its number, which --strict refuses" {
    printf 'a;b 1\na;c\na;d 2\na;e -3\n' >damaged
    run -0 prof-report -f collapsed -o kept damaged
    assert_output --regexp 'damaged: skipped .*: line 2, line 4$'
    assert_equal "$(<kept)" $'a;b 1\na;d 2'

    run -2 prof-report --strict -o kept damaged
    assert_equal "$(<kept)" $'a;b 1\na;d 2'
}

@test "compressed text that is cut anywhere gives whole lines and a warning" {
    seq -f 'main;f%g 1000000' 300 | gzip >whole.gz
    for ((size = 100; size < $(wc -c <whole.gz); size += 37)); do
        head -c "$size" whole.gz | prof-report -f collapsed >out 2>messages
        grep -q "cut short at offset $size" messages
        assert_equal "$(grep -v ' 1000000$' out)" ''
    done
    assert_between "$(wc -l <out)" 250 300
}

@test "a count with a thousands separator or a decimal comma is not guessed at" {
    run -0 prof-report -f collapsed <<<$'a;b 1\na;c 1,234'
    assert_line --partial 'line 2'
    refute_line --partial 'a;c'
}

@test "a count without frames is kept" {
    run -0 prof-report -f collapsed <<<$'a 1\n 4'
    assert_output $'[no stack] 4\na 1'
}

@test "lines are summed and sorted as awk and sort do it" {
    awk 'BEGIN {
        srand(1)
        split("a,a.b,a b,a 7x,a_[k],A/b.c,é", names, ",")
        for (line = 0; line < 5000; line++) {
            stack = names[int(rand() * 7) + 1]
            for (depth = int(rand() * 5); depth > 0; depth--)
                stack = stack ";" names[int(rand() * 7) + 1]
            print stack "\t" line
        }
    }' >random
    awk -F '\t' '{ sum[$1] += $2 } END { for (stack in sum) print stack, sum[stack] }' random |
        LC_ALL=C sort >expected
    prof-report -f collapsed random | diff - expected
}

@test "frame types merge unless --ann asks for them" {
    printf 'A.run_[j];read_[k] 1\nA.run_[0];read_[k] 2\n' >typed
    run -0 prof-report -f collapsed typed
    assert_output 'A.run;read_[k] 3'
    run -0 prof-report -f collapsed --ann typed
    assert_output $'A.run_[0];read_[k] 2\nA.run_[j];read_[k] 1'
}

@test "thread roots are read back as threads" {
    printf '[main tid=7];a 1\n[pool 1 tid=8];b 2\n' >threads
    run -0 prof-report -f collapsed --threads --thread 'pool*' threads
    assert_output '[pool 1 tid=8];b 2'
}

@test "a root that starts like a comment survives a round trip" {
    printf 'main;#worker;run 3\nmain;#1 2\nmain;# x;run 4\n' |
        prof-report -f collapsed --skip 1 >rooted
    run -0 prof-report -f collapsed rooted
    assert_output "$(<rooted)"
    assert_equal "${#lines[@]}" 3
}

@test "a stack 20,000 deep goes through every format" {
    { seq -f 'f%g' -s ';' 20000 | tr -d '\n' && echo ' 5'; } >deep
    prof-report -f collapsed deep | cmp - deep
    for format in text tree traces json dot perf-script; do
        prof-report -q -f "$format" --top 0 -o out deep
        grep -q f20000 out
        assert_between "$(wc -c <out)" 1 10000000
    done
}

@test "the limits are refused by name" {
    { echo 'a 1' && yes f | head -n 1000001 | tr '\n' ';' && echo ' 1'; } >deep
    run -2 prof-report deep
    assert_output --partial 'line 2 has more than the limit of 1000000 frames'

    run -2 prof-report < <(echo 'a;b 1' && tr '\0' x </dev/zero)
    assert_output --partial 'line 2 is longer than the limit of 64 MiB'
}

@test "what is no profile is refused in one line" {
    printf 'Dear reader,\nthis is prose.\nIt was written in 2024\nand ends here.\n' >prose
    printf 'cores : 2\nmodel: 17\nsize = 4\n' >settings
    for file in prose settings "$BUILD/bin/prof-report" "$ROOT/Makefile" "$ROOT/libshared/base/input.c"; do
        run -2 prof-report "$file"
        assert_output --partial 'not a profile'
        assert_equal "${#lines[@]}" 1
    done
}
