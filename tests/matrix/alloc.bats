#!/usr/bin/env bats
# alloc and live on each JDK in JDKS, with each of its collectors.
# shellcheck disable=SC2154 # start_jvm sets `jvm`

load ../cli/helpers
load ../cli/recording
load ../cli/told-jvm
load ../cli/heap

# collectors JDK
collectors() {
    local name
    for name in Serial Parallel G1 Z Shenandoah; do
        ! "$1/bin/java" -XX:+UnlockExperimentalVMOptions "-XX:+Use${name}GC" -version &>/dev/null ||
            echo "-XX:+Use${name}GC"
    done
}

@test "bytes and objects are true with every collector" {
    for jdk in $(jdk_homes); do
        for collector in $(collectors "$jdk"); do
            record_heap "$jdk" '--alloc 64k' -XX:+UnlockExperimentalVMOptions "$collector" \
                Allocating mixed 200
            assert_true_amounts 10 -e alloc
        done
    done
}

@test "so they are for short threads, and for virtual ones" {
    for jdk in $(jdk_homes); do
        record_heap "$jdk" '--alloc 128k' Allocating threads 1500
        assert_true_amounts 10 -e alloc
    done
    for jdk in $(jdks_from 21); do
        record_heap "$jdk" '--alloc 128k --live' Allocating virtual 500
        assert_true_amounts 10 -e alloc
        assert_percent bytes.txt 'VirtualThread\.run;.*;Allocating\.medium;byte\[\] ' 95 100 medium
    done
}

@test "a lambda's class has the same name in every run" {
    require_jdk 11
    for jdk in $(jdks_from 11); do
        record_heap "$jdk" '--alloc 0' Allocating threads 1
        prof-report -q -f collapsed heap.jfr | grep -E ';Allocating[$]{2}Lambda([$][0-9]+)? [0-9]+$'
    done
}

@test "bytes and objects are true after an attach, which is undone" {
    local before
    for jdk in $(jdk_homes); do
        start_jvm "$jdk" -XX:+UseG1GC Allocating mixed 200 told
        before=$(jvm_code_sum)
        for _ in 1 2; do
            prof-attach start -q --alloc 64k "$jvm"
            tell_jvm 'done'
            prof-attach stop -q -o heap.jfr "$jvm"
            assert_true_amounts 10 -e alloc
            assert_equal "$(jvm_code_sum)" "$before"
        done
        stop_jvm
    done
}

@test "escape analysis and the compiled code are as without us" {
    for jdk in $(jdk_homes); do
        assert_same_code "$jdk" '--alloc 1k --live'
        assert_same_code "$jdk" '--alloc 1k --tlab'
    done
}

@test "a leak has its true size with every collector" {
    require_jdk 11
    for jdk in $(jdks_from 11); do
        for collector in $(collectors "$jdk"); do
            record_heap "$jdk" '--alloc 128k --live' -XX:+UnlockExperimentalVMOptions "$collector" \
                Leaking 300 settled
            assert_true_leak
        done
    done
}

@test "what dies in the old generation is no leak, once that has been collected" {
    require_jdk 11
    for jdk in $(jdks_from 11); do
        record_heap "$jdk" '--alloc 128k --live' -XX:+UseSerialGC -Xms176m -Xmx176m -Xmn8m \
            -Xlog:gc:gc.log Leaking 450 promoting
        grep -q 'Pause Full' gc.log
        assert_true_amounts 20 --leak
        assert_percent bytes.txt ';Leaking\.leak;' 90 100
    done
}

@test "JDK 8 refuses live, and says what an attach cannot see" {
    require_jdk 8 8
    for jdk in $(jdks_from 8 8); do
        record_heap "$jdk" '-e live' Allocating mixed 1
        grep -q 'live is missing, since it needs .* JDK 11' record.err
        start_jvm "$jdk" -XX:+UseParallelGC Allocating mixed 1 told
        run -2 prof-attach -e live -d 0.1 -o heap.jfr "$jvm"
        assert_output --partial 'JDK 11 or later'
        run -0 prof-attach -e alloc -d 0.1 -o heap.jfr "$jvm"
        assert_output --partial 'FastTLABRefill'
        stop_jvm
    done
}

@test "a stripped libjvm has the JVM's own sampler and no TLAB hooks, and both are said" {
    require_jdk 11
    for jdk in $(jdks_from 11 | head -n 1); do
        cp -rL "$jdk" stripped 2>/dev/null || true
        strip stripped/lib/server/libjvm.so
        record_heap "$PWD/stripped" '-e alloc' Allocating mixed 50
        grep -q 'could not be corrected' record.err
        sed -i '/huge/!d' java.out
        assert_true_amounts 10 -e alloc
        record_heap "$PWD/stripped" '-e alloc --tlab' Allocating mixed 1
        grep -q 'alloc is missing, since the TLAB hooks need' record.err
    done
}

@test "async-profiler can have the sampler after us, and we say so when it has it first" {
    [[ -d ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
    require_jdk 11
    for jdk in $(jdks_from 11); do
        start_jvm "$jdk" Allocating mixed 50 told
        prof-attach -q -e alloc,live -d 0.1 -o heap.jfr "$jvm"
        "$ASPROF_HOME/bin/asprof" start -e alloc --live "$jvm"
        run -0 prof-attach -e alloc -d 0.1 -o heap.jfr "$jvm"
        assert_output --partial 'refused its heap sampler'
        stop_jvm
    done
}
