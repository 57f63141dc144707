#!/usr/bin/env bats
# prof-heat --stalls, on simulated recordings. `make stall-trial` tries it on real programs.
# shellcheck disable=SC2016,SC2154

load helpers
load heat

ALL=cpu,wall,lock,gc,safepoint

# field FILTER: of the first stall in heat.json.
field() {
    jq -r ".stalls[0] | $1" heat.json
}

# assert_incidents KIND FILE: the simulated server's five, and nothing else.
assert_incidents() {
    prof-heat -o heat.json "$2"
    assert_equal "$(jq -r '.stalls[] | "\(.kind) \(.count)"' heat.json)" "$1 5"
    assert_between "$(field .start_ms)" 1950 2050
    assert_between "$(field .duration_ms)" 255 345
    assert_between "$(field .period_ms)" 1950 2050
}

# assert_steady FILE
assert_steady() {
    run -0 prof-heat --stalls "$1"
    assert_line 'No stalls.'
}

@test "a lock convoy has its length, its period, and the waiting and the holding method" {
    server lock "$ALL" >app.jfr
    assert_incidents lock app.jfr
    assert_equal "$(field '[.lock, .thread_count, .waiting[0].function, .holders[0].function] | join(" ")')" \
        'app/Cache 4 app/Cache.lookUp app/Cache.rebuild'
    run -0 prof-heat --stalls app.jfr
    assert_line --regexp '^1\. lock convoy: (29|30)[0-9] ms, 5 times, every 2 s$'
    assert_line --partial 'in app/Cache.lookUp waited for app/Cache, held by janitor in app/Cache.rebuild.'
    assert_equal "$(prof-heat --holders -f json app.jfr | jq -c .stalls)" "$(jq -c .stalls heat.json)"
}

@test "without lock events, a convoy is found from the threads' states, and its holder is a guess" {
    for events in cpu,wall wall cpu,sched; do
        server lock "$events" >app.jfr
        assert_incidents lock app.jfr
        assert_equal "$(field '[(.holders | length), .unusual[0].function] | join(" ")')" \
            '0 app/Cache.rebuild'
    done
}

@test "the suggested command shows the stall, whatever the file is called" {
    local name=$'-it\'s $(touch x) a\tfile.jfr'
    server lock "$ALL" >"./$name"
    prof-heat --stalls -- "$name" | tail -n 1 >suggested
    bash -c "$(cat suggested) -f json" >report.json
    [[ ! -e x ]]
    # Four threads wait for 300 ms.
    assert_between "$(jq .total report.json)" 1100000000 1250000000
}

@test "a GC pause and another safepoint are told apart, and named" {
    server gc "$ALL" >app.jfr
    assert_incidents gc app.jfr
    assert_equal "$(field '[.thread_count, (.cause | contains("G1CollectFull"))] | join(" ")')" '4 true'
    server safepoint "$ALL" >app.jfr
    assert_incidents safepoint app.jfr
    assert_equal "$(field '.cause | contains("ThreadDump")')" true
}

@test "a GC pause is found from the collector's CPU samples, and concurrent work is none" {
    { samples_between 0 2000 main 'a;b' && samples_between 2000 2400 'VM_Thread' 'run;VM_G1CollectFull::doit' &&
        samples_between 2400 6000 main 'a;b' && samples_between 4000 4500 'VM_Thread' 'run;VM_G1Mark'; } |
        as_perf_script | sed 's/^VM_Thread/VM Thread/' >perf.txt
    prof-heat -o heat.json perf.txt
    assert_equal "$(jq -r '.stalls[] | "\(.kind) \(.count)"' heat.json)" 'gc 1'
    assert_between "$(field .duration_ms)" 380 420
}

@test "a burst on a thread of its own names its function" {
    server burst cpu >app.jfr
    assert_incidents burst app.jfr
    assert_equal "$(field '.unusual[0] | "\(.thread) \(.function)"')" 'janitor app/Archive.compress'
}

@test "a burst is found in sliced text, which has no threads" {
    server burst cpu | prof-report --slice 20ms -f collapsed >sliced
    assert_incidents burst sliced
    assert_equal "$(field '.unusual[0].function')" app/Archive.compress
}

@test "a thread that is always busy stalls in a long call, with no change in the load" {
    server call cpu >app.jfr
    assert_incidents burst app.jfr
    assert_equal "$(field '.unusual[0].function')" app/Index.resize
}

@test "a pool whose threads all wait for a backend is exhausted" {
    for events in "$ALL" cpu,sched; do
        server pool "$events" >app.jfr
        assert_incidents pool app.jfr
        assert_equal "$(field .cause)" 'Every thread of worker-* was taken, waiting in app/Orders.query.'
    done
}

@test "one lively thread that blocks is a freeze" {
    server freeze "$ALL" >app.jfr
    assert_incidents freeze app.jfr
    assert_equal "$(field '.waiting[0] | "\(.thread) \(.state) \(.function)"')" 'worker-1 io app/Log.flush'
}

@test "with CPU samples alone, a freeze is a silence" {
    server pool cpu >app.jfr
    assert_incidents freeze app.jfr
    assert_equal "$(field '.cause | contains("record with -e cpu,wall,lock")')" true
}

@test "finding nothing in CPU samples alone, it says what else to record" {
    server none cpu >app.jfr
    assert_steady app.jfr
    assert_line --partial 'record with -e cpu,wall,lock'
}

@test "threads that are ready and do not run are starved" {
    for events in cpu,sched cpu,wall; do
        server starvation "$events" >app.jfr
        assert_incidents starvation app.jfr
    done
}

@test "a wait that never ends is a stall, though it fills the recording" {
    { samples_between 0 1500 one a && echo 'lock 1500 8500 one unfinished a;take Left two b;hold'; } |
        recording 10 >app.jfr
    prof-heat -o heat.json app.jfr
    assert_equal "$(field '"\(.duration_ms) \(.cause)"')" '8500 one in take never got Left, held by two in hold.'
}

@test "a thread that an unfair lock passes over is no convoy" {
    { echo 'lock 2000 900 unlucky blocked a;get Lock' &&
        seq -f 'lock %.0f 2 lucky blocked a;get Lock' 0 10 5000; } | recording 5 >app.jfr
    assert_steady app.jfr
}

@test "stalls with different causes are kept apart, the costliest first, and need no period" {
    { samples_between 0 20000 main a && printf 'lock %s one blocked a;get Lock two b;%s\n' \
        '2000 200' short '3100 200' short '9000 200' short '15000 900' long; } | recording 20 >app.jfr
    assert_equal "$(prof-heat -f json app.jfr | jq -c '[.stalls[] | .holders[0].function, .count, .period_ms]')" \
        '["long",1,null,"short",3,null]'
    run -0 prof-heat --stalls --top 1 app.jfr
    assert_line --partial '1 more cause'
}

@test "even load, steady contention, slow backends and young collections are no stalls" {
    for kind in none contention backend garbage; do
        for events in "$ALL" cpu,wall cpu,sched; do
            server "$kind" "$events" >app.jfr
            assert_steady app.jfr
        done
    done
}

@test "a lack of work, and a background thread's chore, are no stalls" {
    for kind in lull chore; do
        server "$kind" "$ALL" >app.jfr
        assert_steady app.jfr
    done
}

@test "start-up, compilation, class loading and the phases of a batch job are no stalls" {
    { samples_between 0 700 starter 'main;configure' && samples_between 0 3000 main 'main;read' &&
        samples_between 3000 3400 main 'main;sort' && samples_between 3400 9000 main 'main;write' &&
        samples_between 4000 4500 compiler 'CompileBroker::compiler_thread_loop;optimise' &&
        samples_between 6000 6400 other 'run;java/lang/ClassLoader.loadClass'; } | recording 9 >app.jfr
    assert_steady app.jfr
}
