#!/usr/bin/env bats
# --probe on every JDK, since java.io, java.net and NIO differ by release; and other recorders' calls.
# shellcheck disable=SC2154 # the helpers set java, target and redis_port

load ../cli/helpers
load ../cli/recording
load ../cli/targets
load ../cli/probes

# Debian's H2 needs JDK 11, and its SQLite driver runs on any.
SQLITE=$JARS/xerial-sqlite-jdbc.jar
SQLITE_LIBRARY=-Djava.library.path=/usr/lib/$(uname -m)-linux-gnu/jni

# for_each_jdk OLDEST FUNCTION: runs it in a folder of its own, with `jdk` set.
for_each_jdk() {
    local jdk
    require_jdk "$1"
    for jdk in $(jdks_from "$1"); do
        echo "on $jdk"
        cd "$(mktemp -d "$BATS_TEST_TMPDIR/jdk.XXXXXX")" || return
        "$2"
    done
}

# probe_twice PROBES CHECK ARGUMENT...: at launch, and in the second round after an attach.
probe_twice() {
    prof-record -q --probe "$1" -o launch.jfr -- "${java[@]}" -Xverify:all "${@:3}" 2>launch.err
    "$2" launch.jfr
    start_target "${java[@]}" -Dwaits=true "${@:3}"
    play 1
    probe_round 2 "$1" attach.jfr
    "$2" attach.jfr
    play 3
    kill "$target"
}

probe_files() {
    choose_java
    probe_twice file assert_file_rows ProbedFiles all
}

assert_socket_rows() {
    assert_echo_rows "$1"
    assert_line "write 127.0.0.1:$redis_port (Redis SET) | 7 | $((7 * 50))"
    assert_line "read 127.0.0.1:$redis_port (Redis GET) | 5 | $((5 * 19))"
    assert_line "read 127.0.0.1:$redis_port (Redis BLPOP) | 1 | 5"
}

probe_sockets() {
    choose_java
    probe_twice socket assert_socket_rows ProbedSockets "$redis_port"
}

probe_sqlite() {
    choose_java "$SQLITE:$POOL"
    probe_twice jdbc assert_sql_rows "$SQLITE_LIBRARY" ProbedSql jdbc:sqlite::memory: pooled
}

probe_tomcat_9() {
    build_shop 9 "$SQLITE"
    probe_twice jdbc,servlet,socket,file assert_shop_rows "$SQLITE_LIBRARY" \
        Shop "$ROOT/tests/workloads/shop/web" jdbc:sqlite::memory:
}

probe_tomcat_10() {
    build_shop 10
    probe_twice jdbc,servlet assert_shop_rows Shop "$ROOT/tests/workloads/shop/web" jdbc:h2:mem:
}

probe_virtual_threads() {
    choose_java
    port=$(prof-record -q --probe socket -o app.jfr -- "${java[@]}" ProbedVirtual)
    run -0 rows app.jfr socket bytes
    assert_line "read 127.0.0.1:$port | 10000 | 10000"
    assert_line "read 127.0.0.1 on :$port | 10020 | 10000"
    assert_equal "$(caller_of app.jfr socket "read 127.0.0.1:$port")" ProbedVirtual.ask
}

assert_flight_writes() {
    prof-report -e FileWrite --samples -f collapsed -o writes.txt "$1"
    assert_equal "$(samples writes.txt ';ProbedFiles\.streams')" "$2"
}

# The JDK rewrites the same methods for its own events. It starts before the probes, and then after.
probe_beside_the_jdk() {
    choose_java
    echo '<configuration version="2.0"><event name="jdk.FileWrite">
        <setting name="enabled">true</setting><setting name="threshold">0 ms</setting>
        <setting name="stackTrace">true</setting></event></configuration>' >writes.jfc
    start_target "${java[@]}" -XX:StartFlightRecording=settings=./writes.jfc,filename=jdk.jfr \
        -Dwaits=true ProbedFiles all
    play 1
    probe_round 2 file app.jfr
    play 3
    kill "$target"
    wait "$target" || true
    assert_file_rows app.jfr
    assert_flight_writes jdk.jfr 9

    prof-record -q --probe file --jfrsync "$PWD/writes.jfc" -o both.jfr -- "${java[@]}" ProbedFiles all
    assert_file_rows both.jfr
    assert_flight_writes both.jfr 3
}

# printed FILE EVENT: the durations in nanoseconds, as `jfr print` has them.
printed() {
    "$jdk/bin/jfr" print --json --events "$2" "$1" |
        jq -c '[.recording.events[].values.duration | .[2:-1] | tonumber * 1e9 | round]'
}

assert_table_as_printed() {
    local truth
    truth=$(printed "$1" jdk.MethodTrace | jq -c sort)
    prof-report -e trace -f json "$1" | jq '.calls[0].rows[0]' >row.json
    assert_equal "$(jq -c '[.name, .calls, .callers[0].name]' row.json)" \
        '["SlowCalls.work",20,"SlowCalls.main"]'
    # Ticks become nanoseconds by rounding.
    assert_between "$(jq ".p50_ns - ${truth}[9]" row.json)" -2 2
    assert_between "$(jq ".max_ns - ${truth}[19]" row.json)" -2 2
    assert_between "$(jq ".total_ns - ($truth | add)" row.json)" -40 40
}

read_the_jdks_traces() {
    choose_java
    "${java[@]}" -XX:StartFlightRecording:method-trace=SlowCalls::work,filename=jdk.jfr SlowCalls
    assert_table_as_printed jdk.jfr
    # Of the pauses, only the last but one lies in a call.
    assert_between "$(jq ".gc_ns - $(printed jdk.jfr jdk.GCPhasePause)[-2]" row.json)" -2 2
}

read_the_peers_traces() {
    choose_java
    "${java[@]}" \
        "-agentpath:$ASPROF_HOME/lib/libasyncProfiler.so=start,trace=SlowCalls.work,file=peer.jfr" \
        SlowCalls
    assert_table_as_printed peer.jfr
    assert_equal "$(jq .gc_ns row.json)" null
}

@test "files" {
    for_each_jdk 8 probe_files
}

@test "sockets and Redis" {
    start_redis
    for_each_jdk 8 probe_sockets
}

@test "a driver whose methods are in classes that are no statements" {
    [[ -f $SQLITE ]] || skip "libxerial-sqlite-jdbc-java is not installed"
    for_each_jdk 8 probe_sqlite
}

@test "Tomcat 9, with every probe" {
    [[ -f $SQLITE ]] || skip "libxerial-sqlite-jdbc-java is not installed"
    for_each_jdk 8 probe_tomcat_9
}

@test "Tomcat 10" {
    for_each_jdk 11 probe_tomcat_10
}

@test "virtual threads" {
    for_each_jdk 21 probe_virtual_threads
}

@test "the JDK's own file events are recorded and reported as before" {
    for_each_jdk 8 probe_beside_the_jdk
}

@test "the JDK's MethodTrace events give the table, with the GC pause inside" {
    for_each_jdk 25 read_the_jdks_traces
}

@test "async-profiler's MethodTrace events give the table" {
    [[ -n ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
    for_each_jdk 21 read_the_peers_traces
}
