#!/usr/bin/env bats
# prof-heat's heatmap, timeline, slices and JSON, on recordings whose every event is known.
# shellcheck disable=SC2016,SC2154

load helpers
load heat

export COLUMNS=80 LINES=24 TZ=UTC

# repeated CHARACTER COUNT
repeated() {
    printf "%$2s" '' | tr ' ' "$1"
}

# cells ARGUMENT...: the first event's cells, as "start=amount".
cells() {
    prof-heat -q -f json "$@" | jq -r '[.events[0].cells[] | "\(.[0])=\(.[1])"] | join(" ")'
}

# on_a_terminal COMMAND
on_a_terminal() {
    script -qec "$1" /dev/null | tr -d '\r'
}

@test "the heatmap puts each sample at its second and its offset" {
    { samples_between 200 400 main 'a;b' && samples_between 1900 2000 main 'a;b' &&
        echo 'cpu 1000 0 main running a;c'; } | recording 2 >app.jfr
    run -0 prof-heat app.jfr
    assert_line --index 0 'cpu: 31 samples over 2 s; 0s is 2023-11-14 22:13:20 UTC'
    assert_line --index 1 '            +0        +200 ms   +400 ms   +600 ms   +800 ms'
    assert_line --index 2 "22:13:20 0s $(repeated . 10)$(repeated + 10)$(repeated . 30)"
    assert_line --index 3 "22:13:21 1s :$(repeated . 44)+++++"
    assert_line --index 4 'Samples in each 20 ms, at most:  . 0  : 1  + 2  * 3  # 4  @ 5'
}

@test "times of day are local, or UTC on request" {
    samples_between 0 100 main a | recording 1 >app.jfr
    TZ=EST5 run -0 prof-heat app.jfr
    assert_line --partial '2023-11-14 17:13:20 EST'
    TZ=EST5 run -0 prof-heat --utc app.jfr
    assert_line --regexp '^22:13:20 0s '
}

@test "every view fits the window, from a second to a day" {
    local seconds size view
    for seconds in 1 70 86400; do
        seq -f 'cpu %.0f 0 a-thread-with-a-very-long-name-indeed running a' 0 $((seconds * 10)) \
            $((seconds * 999)) | recording "$seconds" >app.jfr
        for size in 80x24 60x16 200x60; do
            for view in -q --timeline; do
                COLUMNS=${size%x*} LINES=${size#*x} prof-heat "$view" app.jfr | tail -n +2 >out
                assert_between "$(wc -L <out)" 20 "${size%x*}"
                assert_between "$(wc -l <out)" 3 $((${size#*x} - 2))
            done
        done
    done
}

@test "colour appears only on a terminal, and obeys NO_COLOR" {
    require_tool script
    samples_between 0 500 main a | recording 1 >app.jfr
    TERM=xterm NO_COLOR='' on_a_terminal 'prof-heat app.jfr' >coloured
    grep -q $'\e\\[' coloured
    NO_COLOR=1 on_a_terminal 'prof-heat app.jfr' >plain
    assert_equal "$(cat plain)" "$(prof-heat app.jfr)"
}

@test "batches of wall samples and waits are spread over the time that they cover" {
    printf '%s\n' 'wall 100 100 main sleeping a' 'lock 30 50 main blocked a Lock' |
        recording 1 >app.jfr
    assert_equal "$(cells -e wall app.jfr)" '100=0.4 120=0.4 140=0.4 160=0.4 180=0.4'
    assert_equal "$(cells -e lock app.jfr)" '20=10000000 40=20000000 60=20000000'
}

@test "the order of the events makes no difference" {
    python3 -S "$ROOT/tests/generators/server.py" call cpu,wall >events
    recording 11 <events >forward.jfr
    tac events | recording 11 >backward.jfr
    for file in forward backward; do
        prof-heat -f json <"$file.jfr" | jq -c '.stalls[].times, .events[0]' >"$file.json"
    done
    assert_equal "$(wc -l <forward.json)" 2
    cmp forward.json backward.json
}

@test "JSON has every event on one axis, and the same totals as prof-report" {
    server gc cpu,wall,gc,safepoint >app.jfr
    prof-heat -o heat.json app.jfr
    assert_equal "$(jq -r '[.events[].name] | join(" ")' heat.json)" 'cpu wall gc safepoint'
    assert_equal "$(jq '[.events[0].cells[][1]] | add' heat.json)" \
        "$(prof-report -q -f json app.jfr | jq .total)"
    assert_equal "$(jq '.events[3].total' heat.json)" 1500000000
    assert_equal "$(jq -c '[.epoch_ms, .cell_ms, .coarsening]' heat.json)" '[1700000000000,20,[]]'
}

@test "the selection applies, and times still count from the start of the input" {
    { samples_between 0 1000 main 'a;parse' && samples_between 500 560 other 'a;render'; } |
        recording 1 >app.jfr
    assert_equal "$(cells -I render app.jfr)" '500=2 520=2 540=2'
    assert_equal "$(cells --thread main --from 0.9s --to 0.94s app.jfr)" '900=2 920=2'
}

@test "rotated files join in any order, and the gap is shown and is no freeze" {
    samples_between 0 3000 main a | recording 3 1 1700000000 >first.jfr
    samples_between 0 3000 main a | recording 3 1 1700000008 >second.jfr
    cat first.jfr second.jfr >both.jfr
    for inputs in 'second.jfr first.jfr' both.jfr; do
        # shellcheck disable=SC2086
        assert_equal "$(prof-heat -f json $inputs | jq -c '[.ranges[][]], .stalls')" \
            $'[0,3000,8000,11000]\n[]'
    done
    run -0 prof-heat first.jfr second.jfr
    assert_line --index 0 --partial '600 samples over 6 s in 2 parts'
    assert_line --index 5 '    (5 s not recorded)'
    assert_line --index 6 --regexp '^22:13:28  8s \+{50}$'
}

@test "a clock that jumps by years leaves the cells fine" {
    { samples_between 0 100 main a && samples_between 99000000000 99000000100 main a; } |
        as_perf_script >jump.txt
    assert_equal "$(prof-heat -f json jump.txt | jq -c '[.cell_ms, (.ranges | length)]')" '[20,2]'
    run -0 prof-heat jump.txt
    assert_line --partial 'h not recorded)'
}

@test "a perf recording may start at time zero" {
    printf 'app 1 %s: 1 cpu-clock:\n\t1 work (/app)\n\n' 0.000000 1.500000 >perf.txt
    assert_equal "$(cells perf.txt)" '0=1 1500=1'
}

@test "a week has coarser cells, and says so" {
    echo 'cpu 5 0 main running a' | recording 604800 >week.jfr
    assert_equal "$(prof-heat -f json week.jfr | jq -c '[.cell_ms, .coarsening]')" \
        '[500,["Cells last 500 ms, not 20 ms."]]'
}

@test "time survives a pipe of collapsed text" {
    { samples_between 0 3000 main 'a;Html.render' && samples_between 2100 2160 other 'a;Json.parse'; } |
        recording 3 >app.jfr
    prof-report --slice 20ms -f collapsed app.jfr | grep Json >sliced
    assert_equal "$(cells sliced)" '2100=2 2120=2 2140=2'
    prof-report --slice 100ms -f collapsed app.jfr >sliced
    assert_equal "$(cells sliced | tr ' ' '\n' | grep -c '=2$')" 145
    run -0 prof-heat --slice 1s sliced
    refute_output --partial '[t='
    assert_equal "$(prof-report -f collapsed sliced)" "$(cat sliced)"
}

@test "the timeline shows each thread's state, and JSON its stacks" {
    printf '%s\n' 'wall 0 400 main running a;work' 'wall 400 600 main sleeping a;rest' \
        'wall 0 1000 other sleeping a;rest' 'lock 200 300 other blocked a;get Lock' |
        recording 1 >app.jfr
    run -0 prof-heat --timeline app.jfr
    assert_line --regexp '^main +#{20}\.{30}$'
    assert_line --regexp '^other +\.{10}L{15}\.{25}$'
    assert_line --partial 'L blocked on a lock'
    prof-heat --timeline -o heat.json app.jfr
    assert_equal "$(jq -c '.timeline[] | select(.thread == "other") | .spans[1]' heat.json)" \
        '{"start_ms":200,"end_ms":500,"state":"blocked","stack":["a","get","Lock"]}'
}

@test "thousands of threads become a row for their pool" {
    { seq -f 'wall 0 1000 pool-1-thread-%.0f parked a' 3000 &&
        echo 'lock 0 500 pool-1-thread-7 blocked a Lock' && echo 'wall 0 1000 main running a'; } |
        recording 1 >app.jfr
    COLUMNS=100 run -0 prof-heat --timeline app.jfr
    assert_line --regexp '^pool-1-thread-\* \(3000\) +L{25}\.{25}$'
    assert_line --regexp '^main +#{50}$'
    assert_equal "$(prof-heat --timeline --top 0 app.jfr | grep -c '^pool-1')" 3000
}

@test "--slice lists each window's hottest functions, and flags only the odd one" {
    { samples_between 0 3000 main 'a;parse' && samples_between 3000 3700 main 'a;resize' &&
        samples_between 3700 8000 main 'a;parse'; } | recording 8 >app.jfr
    run -0 prof-heat --slice 1s app.jfr
    assert_line --regexp '^ +2s +100 +100% parse$'
    assert_line --regexp '^! +3s +100 +70% resize, 30% parse$'
    assert_line --partial 'odd: resize has 70'
    assert_equal "$(prof-heat --slice 1s -f json app.jfr | jq -c '[.slices[] | select(.odd).start_ms]')" \
        '[3000]'
    run -2 prof-heat --slice 10us app.jfr
    assert_output --partial 'more than 100,000 windows'
}

@test "no window of a steady recording is odd, however short" {
    server none cpu >app.jfr
    for length in 20ms 200ms 2s; do
        run -0 prof-heat --slice "$length" app.jfr
        assert_line 'No window stands out.'
    done
}

@test "an input without times is refused, with what to record instead" {
    echo 'main;work 5' >stacks.txt
    prof-report -o stacks.pb.gz stacks.txt
    for file in stacks.txt stacks.pb.gz; do
        run -2 prof-heat -o heat.json "$file"
        assert_output --regexp "^prof-heat: $file has no times; record JFR .*--slice 20ms$"
        [[ ! -e heat.json ]]
    done
}

@test "an empty input, an empty range and one sample each give an answer in every view" {
    samples_between 0 1000 main a | recording 1 >app.jfr
    echo 'cpu 0 0 main running a' | as_perf_script >one.txt
    : >empty
    for view in -v --stalls --timeline --slice=1s -fjson -fhtml; do
        run -0 --separate-stderr prof-heat "$view" --from 5s app.jfr
        [[ $stderr == *'nothing is left after --from (the input covers 1 s)'* ]]
        run -0 --separate-stderr prof-heat "$view" empty
        [[ $stderr == *'empty is empty'* ]]
        prof-heat "$view" one.txt >/dev/null
    done
    assert_equal "$(cells --samples one.txt)" '0=1'
}

@test "a cut file shows what is whole, and --strict refuses it" {
    samples_between 0 1000 main a | recording 1 1 1700000000 >app.jfr
    samples_between 0 1000 main a | recording 1 1 1700000001 | head -c 150 >>app.jfr
    run -0 --separate-stderr prof-heat app.jfr
    assert_line --partial 'cpu: 100 samples'
    [[ $stderr == *app.jfr* ]]
    run -2 prof-heat --strict app.jfr
}

@test "names stay text in the terminal and in JSON" {
    samples_between 0 1000 $'evil\e[2J"' $'a;b\e[31m"' | recording 1 >app.jfr
    prof-heat --timeline --slice 1s -o heat.txt -o heat.json app.jfr
    run -1 grep -q $'\e' heat.txt
    grep -qF 'b\x1b[31m"' heat.txt
    assert_equal "$(jq -r '.timeline[0].thread' heat.json)" $'evil\e[2J"'
}

@test "public recordings keep all their CPU samples" {
    require_corpus
    for file in jfr/asprof-jdk8-cpu.jfr jfr/jdk17-cpu-alloc-park.jfr.gz perf-data/callgraph-3.8.data; do
        assert_equal "$(prof-heat --samples -f json "$CORPUS/$file" | jq '[.events[0].cells[][1]] | add')" \
            "$(prof-report -q --samples -f json "$CORPUS/$file" | jq .total)"
    done
}
