#!/usr/bin/env bats
# prof-diff, on small profiles whose differences are known.
# shellcheck disable=SC2016,SC2154

load helpers

# profile FILE LINE...
profile() {
    printf '%s\n' "${@:2}" >"$1"
}

# blamed ARGUMENT...: the significant rows, as "name cost before after".
blamed() {
    prof-diff -f json "$@" |
        jq -r '.functions[] | select(.significant) | "\(.name) \(.cost) \(.before) \(.after)"'
}

# perf_text COMMAND EVENT PERIOD SAMPLES FUNCTION [FIRST_SECOND]: a sample every 10 ms.
perf_text() {
    awk -v command="$1" -v event="$2" -v period="$3" -v count="$4" -v name="$5" -v start="${6:-1}" '
        BEGIN { for (i = 0; i < count; i++)
                    printf "%s 7 %.6f: %d %s:\n\t10 %s (/bin/app)\n\t20 main (/bin/app)\n\n",
                           command, start + i / 100, period, event, name }'
}

@test "the function whose own cost grew is blamed, with its callers, and they are not" {
    profile base 'main;serve;parse;scan 1000' 'main;serve;write 3000' 'main;idle;scan 50' 'gc 900'
    profile new 'main;serve;parse;scan 3000' 'main;serve;write 3020' 'main;idle;scan 50' 'gc 900'
    assert_equal "$(blamed base new)" 'scan self 1050 3050'
    run -0 prof-diff base new
    assert_line --regexp '^ +1,050 +3,050 +\+190% +\+1[0-9.]+% to \+2[0-9.]+% +scan$'
    assert_line '        in parse < serve < main'
    assert_line --regexp '^~ +3,000 +3,020 .* write$'
    assert_output --partial 'run-to-run noise is not known'
}

@test "functions that appear or vanish are shown, and a new one fails the gate" {
    profile base 'main;old 500' 'main;work 5000'
    profile new 'main;fresh 300' 'main;work 5000'
    run -1 prof-diff --fail-above 10% base new
    assert_line --regexp '^! +0 +300 +new .* or more +fresh$'
    assert_line --regexp '^  +500 +0 +gone .* old$'
    assert_line 'Regression: fresh grew by more than 10%.'
}

@test "growth spread over small callees is blamed on their caller, and fails the gate" {
    for factor in 1 3; do
        for ((leaf = 0; leaf < 40; leaf++)); do
            echo "main;serve;parse;leaf$leaf $((5 * factor))"
        done >"times$factor"
        profile rest 'main;serve;write 4000' 'main;wait 4000'
        cat rest >>"times$factor"
    done
    assert_equal "$(blamed times1 times3)" 'parse total 200 600'
    run -1 prof-diff --fail-above 10% times1 times3
    assert_line --regexp '^!.* parse \(with callees\)$'
}

@test "a caller is ranked by what no other row explains, and gives way to a closer one" {
    for factor in 1 3; do
        seq -f "main;serve;parse;leaf%g $((5 * factor))" 40 >"times$factor"
        seq -f "main;serve;log;line%g $((50 + factor))" 35 >>"times$factor"
        printf '%s\n' "main;serve;parse;scan $((220 * factor))" 'main;wait 9000' >>"times$factor"
    done
    assert_equal "$(blamed times1 times3 | xargs)" 'scan self 220 660 parse total 420 1260'
}

@test "a caller fails the gate for tripling its use of a function that hardly grew overall" {
    profile base 'main;parse;copy 3000' 'main;write;copy 90000' 'main;wait 50000'
    profile new 'main;parse;copy 9000' 'main;write;copy 90000' 'main;wait 50000'
    run -1 prof-diff --fail-above 10% base new
    assert_line 'Regression: parse grew by more than 10%.'
    profile evenly 'main;parse;copy 3200' 'main;write;copy 96000' 'main;wait 50000'
    assert_equal "$(blamed --fail-above 10% base evenly)" 'copy self 93000 99200'
}

@test "the caller that holds the growth of several rows is named" {
    profile base 'main;parse;a 500' 'main;parse;b 500' 'main;write 3000'
    profile new 'main;parse;a 1500' 'main;parse;b 1400' 'main;write 3000'
    run -0 prof-diff base new
    assert_line 'Most of the growth is below parse: 1,000 before, 2,900 after, +190%.'
}

@test "a renamed caller, a new wrapper, recursion and inlining are no regression" {
    profile base 'main;old;work 3000' 'main;loop 100' 'main;loop;step 2000' 'main;walk;walk 900'
    profile new 'main;wrapper;new;work 3000' 'main;loop 2100' 'main;walk;walk;walk;walk 900'
    run -0 prof-diff --fail-above 10% base new
    assert_line --regexp ' loop \(took over from callees that are gone\)$'
    assert_equal "$(blamed base new | cut -d' ' -f1 | sort | xargs)" 'loop step'
    sed -i 's/2100/2400/' new
    run -1 prof-diff --fail-above 10% base new
}

@test "names that change from run to run match, unless --exact-names is given" {
    names() {
        printf '%s 1000\n' "[worker tid=$1];App\$\$Lambda\$$1/0x0000000800c0$1.run_[$2]" \
            "[tid=$1];App\$\$Lambda/0x00007f000000$1.apply" "jdk/proxy2/\$Proxy$1.call" \
            "jdk/internal/reflect/GeneratedMethodAccessor$1.invoke" "libz.so.1+0x$1" \
            "java/lang/invoke/LambdaForm\$MH.0x000000080100$1.invoke" "0x7f000000$1" \
            "Shop\$\$EnhancerBySpringCGLIB\$\$ab12$1.buy" "sort.constprop.$1" \
            "core::fmt::write::h0123456789ab$1" "Plain.method_[$2]"
    }
    names 1234 j >base
    names 5678 i >new
    run -0 prof-diff -f collapsed --fail-above 10% -q base new
    assert_equal "$(grep -c ' 1000 1000$' <<<"$output")" 11
    assert_line '[worker];App$$Lambda.run 1000 1000'
    assert_line 'libz.so.1 1000 1000'
    assert_equal "$(prof-diff -f collapsed --exact-names base new | grep -c ' 0 1000$')" 10
}

@test "the gate needs more than the limit, significance, and 1% of a side" {
    profile base 'big 1000000' 'mid 100000' 'tiny 2000'
    profile exactly 'big 1000000' 'mid 110000' 'tiny 2000'
    profile tiny 'big 1000000' 'mid 100000' 'tiny 8000'
    run -0 prof-diff --fail-above 10% base exactly
    run -1 prof-diff --fail-above 9.9% base exactly
    run -0 prof-diff --fail-above 0 exactly base
    run -0 prof-diff base exactly
    run -0 prof-diff --fail-above 10% base tiny
    assert_equal "$(blamed base tiny)" 'tiny self 2000 8000'
    profile few 'work 20'
    profile more 'work 30'
    run -0 prof-diff --fail-above 10% few more
}

@test "the total fails the gate though no function can" {
    seq -f 'leaf%g 50' 200 >base
    seq -f 'leaf%g 60' 200 >new
    run -1 prof-diff --fail-above 10% base new
    assert_line 'Regression: the total grew by more than 10%.'
}

@test "the spread between runs counts, also when one side has a single run" {
    for count in 8000 10000 12000 14000 16000; do
        profile "$count" "work $count"
    done
    run -1 prof-diff --fail-above 10% 10000 14000
    run -0 prof-diff --fail-above 10% 8000 10000 12000 --vs 12000 14000 16000
    assert_output --regexp 'Too thin to see 10% in the total: .* about [0-9]+ runs a side'
    run -0 prof-diff --fail-above 10% 8000 10000 12000 --vs 14000
    run -1 prof-diff --fail-above 10% 10000 10000 10000 --vs 14000
}

@test "thin data says how much more it takes, and that much is enough" {
    profile thin 'work 100'
    run -0 prof-diff --fail-above 10% thin thin
    factor=$(sed -nE 's/.*in the total: .* about ([0-9]+) times the samples.*/\1/p' <<<"$output")
    profile base "work $((100 * factor))"
    profile new "work $((111 * factor))"
    run -0 prof-diff --fail-above 10% base base
    refute_output --partial 'Too thin'
    run -1 prof-diff --fail-above 10% base new
}

@test "different sampling rates agree, and so do two names of a program" {
    perf_text app-old cpu-clock 10000000 100 work >slow
    perf_text app-new cpu-clock 1000000 1000 work >fast
    run -0 prof-diff -q --fail-above 5% -f collapsed slow fast
    assert_output 'app-new;main;work 1000000000 1000000000'
    run -1 prof-diff --fail-above 5% --samples slow fast
}

@test "--share is suggested for runs of different length, and compares their shares" {
    perf_text app cpu-clock 10000000 300 work >short
    perf_text app cpu-clock 10000000 900 work >long
    run -1 prof-diff --fail-above 10% short long
    assert_output --partial 'use --share'
    run -0 prof-diff --fail-above 10% --share short long
    profile base 'a 1000' 'b 3000'
    profile new 'a 10000' 'b 10000'
    assert_equal "$(blamed --share base new | sort | xargs)" 'a self 25 50 b self 75 50'
    assert_equal "$(prof-diff --share -f collapsed base new | xargs)" 'a 5000 10000 b 15000 10000'
}

@test "the selection applies to each run by itself" {
    { perf_text app cycles 1 100 warm 10 && perf_text app cycles 1 50 work 12; } >base
    { perf_text app cycles 1 150 warm 90 && perf_text app cycles 1 50 work 92; } >new
    assert_equal "$(prof-diff -f collapsed --from 1.9s base new)" 'app;main;work 50 50'
    assert_equal "$(prof-diff -f collapsed -X work --reverse base new)" 'warm;main;app 100 150'
    profile base '[a tid=1];work 1000' '[b tid=2];work 3000'
    profile new '[a tid=8];work 3000' '[b tid=9];work 1000'
    assert_equal "$(blamed base new)" ''
    assert_equal "$(blamed --threads base new | head -n 1)" '[a] work self 1000 3000'
}

@test "a recording equals its own collapsed text, which has no rate" {
    recording=$ROOT/tests/recordings/format-1.jfr
    run -0 prof-diff --fail-above 0 "$recording" - < <(prof-report -f collapsed "$recording")
    assert_line --partial '62 before, 62 after'
    assert_line --partial 'Not every input states its sampling rate'
}

@test "what cannot be compared exits 2 with the reason, and leaves the output alone" {
    refused() {
        run -2 prof-diff --fail-above 10% -o kept.txt "${@:2}"
        assert_output --partial -- "$1"
        assert_equal "$(cat kept.txt)" kept
    }
    echo kept >kept.txt
    profile good 'main;work 100'
    profile zero 'main;work 0'
    profile damaged 'main;work 100' 'main;cut'
    : >empty
    # shellcheck disable=SC2094 # the first is the name of the event
    perf_text app cycles 1000 10 work >cycles
    perf_text app cache-misses 1000 10 work >misses
    perf_text app cpu-clock 1000 10 work >clock
    refused 'different events: cycles in cycles, and cache-misses in misses' cycles misses
    refused 'different' cycles clock
    refused 'different events' cycles misses --vs cycles
    refused 'different units: good has samples' good clock
    refused 'empty: the input holds no samples' good empty
    refused 'zero: the samples add up to 0' zero good
    refused 'nothing is left after -I' -I absent good good
    refused "no 'alloc' events" -e alloc good good
    refused 'damaged is damaged' good damaged
    refused 'absent' good absent
    refused 'needs events with durations' --metric p99 clock clock
    refused 'give two profiles' good good good
    refused 'no profile after --vs' good --vs
    refused 'no profile before --vs' --vs good
    refused 'given twice' good --vs good --vs good
    refused 'standard input' - -
    refused "'jfr' is not one of" -o base.jfr good good
    run -2 prof-diff --fail-above ten good good
    run -0 prof-diff good damaged
}

@test "a failed gate still writes every output, and tells the log" {
    profile base 'main;work 1000'
    profile new 'main;work 2000'
    run -1 --separate-stderr prof-diff --fail-above 10% -o d.txt -o d.json -o d.md -o d.svg \
        -o d.html -o d.collapsed base new
    assert_output ''
    assert_regex "$stderr" 'Regression: the total and work grew'
    jq -e '.regression and .total.change_percent == 100 and .functions[0].path == ["main", "work"]' d.json
    grep -F '| `work` | 1,000 | 2,000 | +100% |' d.md | grep -F '**regression** | `main` |'
    assert_equal "$(cat d.collapsed)" 'main;work 1000 2000'
    assert_equal "$(prof-report -f collapsed d.html)" 'main;work 2000'
    xmllint --noout d.svg
}

@test "two-count text holds the mean of each side, and flamegraph.pl draws it" {
    profile one 'main;gone 10' 'main;work 10'
    profile two 'main;work 11'
    profile new 'main;work 30'
    run -0 prof-diff -f collapsed one two --vs new
    assert_output $'main;gone 5 0\nmain;work 10.5 30'
    [[ -n ${FLAMEGRAPH_HOME:-} ]] || skip "FLAMEGRAPH_HOME is not set"
    "$FLAMEGRAPH_HOME/flamegraph.pl" <<<"$output" | grep -F 'work (30 samples, 100.00%; +65.00%)'
}

@test "hostile names stay text in every format" {
    name=$'</script><b>|`x`\\|@all \e[31m\xff'
    profile base "$name;$name 100"
    profile new "$name;$name 900"
    prof-diff --title "$name" -o d.txt -o d.json -o d.md -o d.svg base new
    run -1 grep -c $'\e' d.txt d.json d.md d.svg
    assert_equal "$(jq -r '.functions[0].name[:14]' d.json)" '</script><b>|`'
    grep -F '| `` </script><b>\|`x`\x5c\|@all \x1b[31m' d.md
    xmllint --noout d.svg
}

@test "a stack 20,000 frames deep is compared" {
    stack=$(seq -f 'frame%g' -s ';' 20000)
    profile base "$stack 100" 'other 900'
    profile new "$stack 900" 'other 900'
    assert_equal "$(blamed base new)" 'frame20000 self 100 900'
}
