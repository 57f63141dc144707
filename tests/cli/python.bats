#!/usr/bin/env bats
# Python's frames, among the native ones.
# shellcheck disable=SC2154 # start_target sets `target`

load helpers
load recording
load targets
load python

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_extension
    prof-record -F 2000 -o scenes.jfr -- "$PYTHON" "$SCENES/scenes.py" split 1 extension 0.5 \
        calls 0.4 generators 0.1 coroutines 0.1 deep 0.1 too_deep 0.1 reused_code 0.3 \
        foreign_names 0.1 2>closing-line
    prof-report -f collapsed -o stacks scenes.jfr
    prof-report --lines -f collapsed -o lines scenes.jfr
    export RECORDING=$PWD/scenes.jfr STACKS=$PWD/stacks LINES_FILE=$PWD/lines
}

@test "a split of 60, 30 and 10 is found, and nearly every stack is whole" {
    # These bounds are over four standard errors of 2,000 samples.
    assert_percent "$STACKS" "$(calls all_three sixty spin)" 55 65 ';split '
    assert_percent "$STACKS" "$(calls all_three thirty spin)" 25 35 ';split '
    assert_percent "$STACKS" "$(calls all_three ten spin)" 7 13 ';split '
    assert_percent "$STACKS" '^\[incomplete\]' 0 0.5
    assert_percent "$STACKS" "^_start;.*$(calls main calls repeat)" 99 100 ';tiny'
    assert_percent "$STACKS" "^_start;.*$(calls '<module>' main split repeat)" 99 100 ';split '
}

@test "no frame of the interpreter is left between Python functions" {
    assert_percent "$STACKS" 'PyEval_Eval|[vV]ectorcall|MakeTpCall|python[0-9.]*(\.so[0-9.]*)?\+0x' 0 0 \
        ';(split|calls|extension|generators|deep|reused_code) \(scenes'
    assert_percent "$STACKS" "$(calls tiny_calls '(tiny|__init__|__add__)')" 100 100 ';tiny '
    assert_percent "$STACKS" "$(calls tiny_calls __init__ tiny)" 100 100 ';__init__ .*;tiny '
}

@test "each frame has its line" {
    local name text
    for name in sixty thirty; do
        text="all_three \\(scenes\\.py:$(line_of scenes.py "# at: $name")\\)"
        assert_percent "$LINES_FILE" "$text" 100 100 ";$name "
    done
    assert_percent "$LINES_FILE" "all_three \\(scenes\\.py:$(line_of scenes.py '    ten(')\\)" 100 100 ';ten '
    assert_percent "$LINES_FILE" "spin \\(scenes\\.py:$(line_of scenes.py 'total += ')\\)" 30 99 ';sixty '
}

@test "an extension is beneath its caller, and above what it calls back" {
    assert_percent "$STACKS" "$(calls repeat calls_c);native_work;native_spin" 95 100 ';calls_c '
    assert_percent "$STACKS" "$(calls calls_back);native_call$(calls callback)" 99.5 100 ';callback '
    assert_percent "$STACKS" "$(calls repeat calls_back);native_call" 99.5 100 ';native_call'
}

@test "generators and coroutines are under those that resume them" {
    assert_percent "$STACKS" "$(calls drain outer_generator inner_generator spin)" 100 100 ';drain .*;spin '
    assert_percent "$STACKS" ";_run \\(events\\.py\\).*$(calls outer_coroutine inner_coroutine spin)" \
        100 100 ';coroutines .*;spin '
}

@test "deep recursion is whole, and past the limit is marked" {
    run -0 awk '/;deep .*;burn / { print gsub(/;descend /, "") }' "$STACKS"
    assert_equal "$(sort -u <<<"$output")" 1500
    assert_between "$(samples "$STACKS" '^\[truncated\];descend .*;burn ')" 20 1000
}

@test "a function that takes a freed one's address has its own name and lines" {
    assert_percent "$LINES_FILE" ';first \(first\.py:2\);spin ' 100 100 ';by_first .*;spin '
    assert_percent "$LINES_FILE" ';other \(other\.py:9\);spin ' 100 100 ';by_second .*;spin '
}

@test "names and paths need not be ASCII, nor even UTF-8" {
    grep -qF ';größe (maß.py);burn ' "$STACKS"
    grep -qF ';计算 (模块.py);burn ' "$STACKS"
    grep -aq ';𠀀 (😀 .*\.py);burn ' "$STACKS"
}

@test "a recording keeps the language and the whole path, and the JDK reads it" {
    prof-report -f svg -o graph.svg "$RECORDING"
    grep -A 2 'class="[^"]*python' graph.svg | grep -q 'sixty (scenes.py)'
    run -0 prof-report --annotate '^spin' "$RECORDING"
    assert_output --partial 'total += number & 3'
    assert_output --partial 'from 1 thread '
    jfr print --events jdk.ExecutionSample --stack-depth 3 "$RECORDING" >printed
    grep -q "scenes.py.sixty() line: $(line_of scenes.py 'spin(60_000)')" printed
}

@test "without native frames, the stacks are Python's alone" {
    prof-record -q -F 1000 --cstack no -o alone.collapsed -- "$PYTHON" "$SCENES/scenes.py" split 0.2
    assert_percent alone.collapsed "^<module> \\(scenes\\.py\\)$(calls main split repeat all_three sixty spin) [0-9]" \
        95 100 ';sixty '
}

@test "children of multiprocessing have their frames, forked or spawned" {
    prof-record -q -F 1000 -o children.collapsed -- "$PYTHON" "$SCENES/scenes.py" children 0.4
    assert_between "$(samples children.collapsed ";_launch \\(popen_fork.*$(calls in_child burn)")" 150 250
    assert_between "$(samples children.collapsed ";spawn_main .*$(calls in_child burn)")" 150 250
}

@test "threads have their Python names, asleep or awake, and waits for the GIL say so" {
    prof-record -q -F 1000 -e cpu,wall,offcpu --wall 5ms -o threads.jfr -- \
        "$PYTHON" "$SCENES/scenes.py" threads 0.9
    prof-report --threads -e cpu -f collapsed -o cpu threads.jfr
    assert_percent cpu '^\[rival-[12] tid' 100 100 ';contend '
    assert_between "$(samples cpu '^\[earlier tid.*;renamed ')" 110 190
    assert_between "$(samples cpu '^\[später tid.*;renamed ')" 110 190

    local event nap
    nap="^\\[a sleeper with a long name .*;nap \\(scenes\\.py:$(line_of scenes.py '# at: nap')\\);"
    for event in wall offcpu; do
        prof-report --threads --lines -e "$event" -f collapsed -o "$event" threads.jfr
        assert_percent "$event" "$nap" 100 100 ';nap '
        assert_percent "$event" 'GIL' 0 10 ';nap '
        assert_percent "$event" '^\[the first thread ' 100 100 ';join \(threading'
        assert_percent "$event" '^\[[^;]*;\[incomplete\]' 0 2
    done
    # A rival can be held up by nothing else, and one of the three runs at a time.
    assert_percent offcpu ';\[waiting for the GIL\] ' 95 100 ';contend '
    assert_percent wall ';\[waiting for the GIL\]' 35 80 ';contend '
    prof-report --state blocked -e wall -f collapsed -o blocked threads.jfr
    grep -q 'waiting for the GIL' blocked
}

@test "a running program gets its Python frames by attach, and goes on" {
    require_ptrace
    start_target "$PYTHON" "$SCENES/scenes.py" ready 0 split 600
    prof-attach start -F 1000 "$target"
    await_work "$target" 60
    prof-attach stop --threads -o attached.collapsed "$target"
    assert_percent attached.collapsed "^\\[MainThread .*$(calls split repeat all_three sixty spin)" 51 69
    assert_percent attached.collapsed '\[incomplete\]' 0 1
    assert_undisturbed
}

@test "children that start after the attach are followed, in Python or not" {
    require_ptrace
    require_perf_events
    start_target "$PYTHON" "$SCENES/scenes.py" ready 0 children_on_demand 1.6
    prof-attach start -F 1000 "$target"
    assert_equal "$(ask_target)" "done"
    prof-attach stop -o family.collapsed "$target"
    assert_between "$(samples family.collapsed ";_launch \\(popen_fork.*$(calls in_child burn)")" 100 850
    assert_between "$(samples family.collapsed ";spawn_main .*$(calls in_child burn)")" 100 850
    assert_between "$(samples family.collapsed '^sha1sum;')" 10 1100
}

@test "every instruction of some large modules gets the line that the interpreter gives it" {
    cc -O2 -shared -fPIC -iquote "$ROOT/libshared" -o lines.so "$ROOT"/libshared/cpython/{lines,layout}.c
    run -0 "$PYTHON" "$SCENES/lines.py" ./lines.so
    assert_between "$output" 10000 1000000
}

@test "a program of one thread forks with no warning under --all, and is still watched" {
    printf '%s\n' 'import logging, os, time' 'def afterwards(): time.sleep(0.5)' \
        'if os.fork() == 0: os._exit(0)' 'afterwards()' >forks.py
    run -0 prof-record --all --wall 10ms -o forks.jfr -- "$PYTHON" forks.py
    refute_output --regexp '[wW]arning'
    prof-report -e wall -f collapsed -o wall forks.jfr
    assert_between "$(samples wall ';afterwards ')" 20 6000
}
