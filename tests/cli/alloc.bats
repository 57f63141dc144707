#!/usr/bin/env bats
# Allocation in the Java heap, and what stays of it. tests/matrix has the other JDKs and collectors.

load helpers
load recording
load told-jvm
load heap

setup_file() {
    JDK=$(dirname "$(dirname "$(realpath "$(command -v java)")")")
    export JDK
}

@test "bytes and objects are true for small and huge ones mixed, and the class is the leaf" {
    record_heap "$JDK" '--alloc 128k' Allocating mixed 300
    assert_true_amounts 10 -e alloc
    assert_percent bytes.txt ';Allocating\.small;Allocating.Point ' 100 100 'Allocating\.small'
    assert_percent bytes.txt ';Allocating\.huge;long\[\] ' 100 100 'Allocating\.huge'
    grep -q 'allocation samples, 0 dropped, 0 incomplete' record.err
}

@test "so they are for threads that each allocate less than an interval" {
    record_heap "$JDK" '--alloc 256k' Allocating threads 1000
    assert_true_amounts 10 -e alloc
}

@test "--alloc 0 records every object" {
    record_heap "$JDK" '--alloc 0' Allocating threads 1
    prof-report -q --samples -f collapsed -o samples.txt heap.jfr
    assert_equal "$(samples samples.txt 'Allocating\.small;Allocating.Point ')" 6000
}

@test "--tlab has the true total, and every huge object" {
    record_heap "$JDK" '-e alloc --tlab' -XX:+UseG1GC Allocating mixed 200
    prof-report -q -f collapsed -o bytes.txt heap.jfr
    assert_near "$(samples bytes.txt 'Allocating\.mixed')" \
        "$(awk '{ sum += $2 } END { printf "%.0f", sum }' java.out)" 5
    assert_near "$(samples bytes.txt 'Allocating\.huge')" "$(awk '/^huge/ { print $2 }' java.out)" 1
}

@test "escape analysis and the compiled code are as without us" {
    assert_same_code "$JDK" '--alloc 1k --live'
}

@test "a leak has its true size, garbage is left out, and no collection is caused" {
    record_heap "$JDK" '--alloc 128k --live' -XX:+UseG1GC -Xmn24m -Xlog:gc:gc.log Leaking 300
    assert_true_leak
    grep -q 'Pause Young (Normal)' gc.log
    # A handle on a huge array would keep it until a marking.
    run -1 grep -E 'Full|Concurrent' gc.log
}

@test "a cache has its true size, though each of its entries dies in the end" {
    record_heap "$JDK" '--alloc 32k --live' -XX:+UseSerialGC -Xms256m -Xmn120m -XX:SurvivorRatio=3 \
        Caching
    assert_true_amounts 20 -e live
}

@test "rotation loses nothing of a leak that no collection has yet seen" {
    start_jvm "$JDK" -XX:+UseSerialGC -Xmn200m -Xms256m Leaking 20 told
    prof-attach start -q --alloc 32k --live --loop 1s -o 'part-%n.jfr' "$jvm"
    tell_jvm leak
    local parts=(part-*.jfr)
    wait_until test -s "part-$((${#parts[@]} + 1)).jfr"
    "$JDK/bin/jcmd" "$jvm" GC.run
    prof-attach stop -q "$jvm" >/dev/null
    cat part-*.jfr >heap.jfr
    assert_true_amounts 20 --leak
}

@test "the dead are recorded with their lifetimes, and the living with their ages" {
    record_heap "$JDK" '--alloc 128k --live' -XX:+UseG1GC -Xmn24m Leaking 100
    jfr print --json --stack-depth 0 --events profiler.DeadObject heap.jfr |
        jq '[.recording.events[].values | select(.objectClass.name == "[B" and .objectSize == 1016)]' >dead
    assert_near "$(jq 'map(.weight) | add' dead)" $((100 * 2000 * 1016)) 15
    assert_between "$(jq 'map(select(.collections > 0 or .duration == "PT0S")) | length' dead)" 0 5

    jfr print --json --stack-depth 0 --events prof.exact.profiler.LiveObject heap.jfr |
        jq '[.recording.events[].values | select(.objectClass.name == "Leaking$Link")] |
            sort_by(.duration | ltrimstr("PT") | rtrimstr("S") | tonumber) | map(.collections)' >ages
    assert_equal "$(jq '. == sort' ages)" true
    assert_between "$(jq last ages)" 8 30
}

@test "garbage that no collection has seen is no leak, and is said to be in live" {
    record_heap "$JDK" '-e live' -XX:+UseSerialGC -Xms256m -Xmn200m Leaking 20
    grep -q 'live includes .* that may be garbage' record.err
    run -0 prof-report --leak -f collapsed heap.jfr
    refute_output --partial Leaking
    assert_output --partial 'nothing is left after --leak'
}

@test "a full table is thinned, and its weights stay true" {
    record_heap "$JDK" '--alloc 2k --live' -XX:+UseSerialGC -Xmn8m Leaking 200
    assert_true_leak
    prof-report -q -e live --samples -f collapsed -o samples.txt heap.jfr
    # 25,000 of the leak were sampled.
    assert_between "$(samples samples.txt)" 4000 16384
}

@test "each dump has what is alive then, once" {
    start_jvm "$JDK" -XX:+UseSerialGC -Xmn16m Leaking 150 told
    prof-attach start -q --alloc 64k --live "$jvm"
    for _ in 1 2; do
        tell_jvm leak
        prof-attach dump -q -o heap.jfr "$jvm"
        assert_true_leak
        jfr summary heap.jfr | grep -q 'profiler.LiveObject *[1-9]'
    done
    prof-attach stop -q -o heap.jfr "$jvm"
    assert_true_leak
}

@test "an attach records alloc, and leaves the JVM's code as it was" {
    start_jvm "$JDK" Allocating mixed 300 told
    local before
    before=$(jvm_code_sum) || skip "cannot read the target's memory"
    prof-attach start -q --alloc 1g --tlab "$jvm"
    [[ $(jvm_code_sum) != "$before" ]]
    prof-attach stop -q -o first.jfr "$jvm"
    prof-attach start -q --alloc 128k "$jvm"
    tell_jvm 'done'
    prof-attach stop -q -o heap.jfr "$jvm"
    assert_true_amounts 10 -e alloc
    assert_equal "$(jvm_code_sum)" "$before"
}

@test "the agent's options alloc, live and tlab work" {
    local agent=-agentpath:$BUILD/lib/libprofagent.so=start,file=heap.jfr
    java "$agent,alloc=64k,live" -Xmn16m -cp "$WORKLOADS" Leaking 200 >java.out
    assert_true_leak
    java "$agent,alloc,tlab" -Xmx256m -cp "$WORKLOADS" Allocating mixed 20 | grep huge >java.out
    prof-report -q -f collapsed -o bytes.txt heap.jfr
    (($(samples bytes.txt 'Allocating\.huge;long\[\] ') > 0))
}

@test "-d ends with the live objects, while the program runs on" {
    mkfifo input
    # shellcheck disable=SC2034 # tell_jvm writes to it
    exec {input}<>input
    # On a busy machine, a short recording may end before the program has begun.
    for seconds in 2 8 32; do
        prof-record -d "$seconds" --alloc 64k --live -o heap.jfr -- \
            java -Xmn16m -cp "$WORKLOADS" Leaking 100 told <input >java.out 2>record.err 3>&- &
        wait_until grep -q ready java.out
        jvm=$(pgrep -P $! -x java)
        tell_jvm leak
        ! grep -q 'live samples' record.err && break
        stop_jvm
    done
    wait_until grep -q 'live samples' record.err
    assert_true_leak
    tell_jvm leak
}

@test "jfrconv finds our totals" {
    [[ -d ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
    record_heap "$JDK" '--alloc 256k --live' -Xmn16m Leaking 100
    for event in alloc live; do
        "$ASPROF_HOME/bin/jfrconv" "--$event" --total -o collapsed heap.jfr theirs.txt
        prof-report -q -e "$event" -f collapsed -o ours.txt heap.jfr
        (($(samples ours.txt) > 0))
        assert_equal "$(samples theirs.txt)" "$(samples ours.txt)"
    done
}

@test "options that make no sense are refused, and a program without a heap is told of" {
    run -125 prof-record --tlab -o out.jfr -- true
    assert_output --partial '--tlab needs -e alloc'
    run -125 prof-record -e alloc,live --tlab -o out.jfr -- true
    assert_output --partial 'excludes --tlab'
    run -125 prof-record --alloc 2g -o out.jfr -- true
    assert_output --partial 'at most 1g'
    run -125 prof-record -e alloc -F 100 -o out.jfr -- true
    assert_output --partial 'sampled by bytes'
    run -0 prof-record -e alloc -o out.jfr -- true
    assert_output --partial 'alloc and live are missing'
}
