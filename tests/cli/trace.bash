# Shared by the tests of --trace, whose workload is Traced. Its JDK is `jdk`, or the one at hand.

teardown() {
    stop_traced
}

# record OPTION... -- ARGUMENT...: gives trace.jfr, java.out and prof.err.
record() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    prof-record "${options[@]}" -o trace.jfr -- "${jdk:+$jdk/bin/}java" -cp "app:$WORKLOADS" "${@:2}" \
        >java.out 2>prof.err
    cat prof.err
}

open_input() {
    rm -f input java.out
    mkfifo input
    exec {input}<>input
    scenes=0
}

# start_traced [JVM_OPTION...]: sets `jvm`, which then waits for scenes.
start_traced() {
    open_input
    "${jdk:+$jdk/bin/}java" -cp "$WORKLOADS" "$@" Traced <input >java.out 2>java.err 3>&- &
    jvm=$!
    wait_until grep -q ready java.out
}

# A recording that outlives its process would leave a file, so it is stopped first.
stop_traced() {
    [[ -n ${jvm:-} ]] || return 0
    prof-attach stop -q -o /dev/null "$jvm" 2>/dev/null || true
    { kill -KILL "$jvm" && wait "$jvm"; } 2>/dev/null || true
    rm -f "/tmp/.java_pid$jvm" /tmp/hsperfdata_*/"$jvm"
    jvm=
}

# on_jdks OLDEST NEWEST COMMAND...
on_jdks() {
    require_jdk "$1" "$2"
    for jdk in $(jdks_from "$1" "$2"); do
        echo "on $jdk"
        "${@:3}"
        stop_traced
    done
}

has_played() {
    (($(grep -c 'done [a-z]' java.out) == scenes))
}

# play SCENE...
play() {
    printf '%s\n' "$@" >&"$input"
    scenes=$((scenes + $#))
    wait_until has_played
}

# figure NAME [FIELD]: of the methods of that name in trace.jfr, added up. The default is the calls.
figure() {
    prof-report -q -e trace --top 0 -f json trace.jfr | jq --arg name "$1" --arg field "${2:-calls}" \
        '[.calls[] | select(.event == "trace") | .rows[] | select(.name == $name) | .[$field]] | add // 0'
}

# assert_calls NAME COUNT
assert_calls() {
    assert_equal "$1 $(figure "$1")" "$1 $2"
}

# With these, the JVM compiles at fixed points, and logs each method's size to compiled.log.
COMPILATION_LOG=(-Xbatch -XX:-TieredCompilation -XX:+UnlockDiagnosticVMOptions -XX:+LogVMOutput
    -XX:-DisplayVMOutput -XX:LogFile=compiled.log -XX:+PrintCompilation -XX:+PrintInlining)
export COMPILATION_LOG

assert_inlined_calls_are_exact() {
    record --trace Traced.tiny -- "${COMPILATION_LOG[@]}" Traced threads
    grep -E 'Traced::tiny \([0-9]+ bytes\) +inline \(hot\)' compiled.log
    assert_calls Traced.tiny 1000000
    prof-report -e trace trace.jfr | grep -E '^ +1,000,000 .* Traced\.tiny$'
    grep -q ' 1000000 traced calls, 0 dropped' prof.err
    # Few of them became events.
    (($(stat -c %s trace.jfr) < 200000))
}

assert_shapes_are_exact() {
    assert_calls Traced.fibonacci 1973
    assert_calls Traced.locked 1000
    assert_calls Traced.failIfOdd 250
    assert_calls "Traced\$Derived.<init>" 1000
    assert_calls "Traced\$Base.<init>" 750
    grep -qx 'sum 500114.0, thrown 750' java.out
}

# tiny() has 8 bytes of its own. Run it often enough after this, and it is compiled again.
has_own_code() {
    [[ $(grep -o 'Traced::tiny ([0-9]* bytes)' java.out | tail -n 1) == *'(8 bytes)' ]]
}

assert_attach_counts_and_restores() {
    start_traced -Xbatch -XX:-TieredCompilation -XX:+PrintCompilation
    play threads
    prof-attach start -q --trace Traced.tiny --trace 'Traced*.<init>' --trace java.util.BitSet.previous\* "$jvm"
    play threads base
    refute has_own_code
    prof-attach dump -q -o trace.jfr "$jvm"
    assert_calls Traced.tiny 1000000
    assert_calls java/util/BitSet.previousClearBit 5000
    play threads shapes
    prof-attach stop -q -o trace.jfr "$jvm"
    assert_calls Traced.tiny 2000000
    assert_calls "Traced\$Derived.<init>" 1000
    play threads
    has_own_code

    prof-attach start -q --trace Traced.callTiny "$jvm"
    play threads
    prof-attach stop -q -o trace.jfr "$jvm"
    assert_calls Traced.callTiny 20000
    assert_calls Traced.tiny 0
}

# The classes that finding and calling a hook could itself need.
assert_core_classes_can_be_traced() {
    local class options=()
    for class in Object String Class ClassLoader Thread VirtualThread Throwable; do
        options+=(--trace "java.lang.$class.*")
    done
    record "${options[@]}" --trace java.util.concurrent.ConcurrentHashMap.\* --trace-calls \
        --trace java.util.BitSet.previousClearBit -- -Xcheck:jni Traced base shapes bundle "$@"
    assert_calls java/util/BitSet.previousClearBit 5000
    (($(figure java/lang/ClassLoader.loadClass) > 0 && $(figure 'java/lang/Throwable.<init>') >= 750))
    refute grep -E 'not traced, since the (JVM|bytecode)' prof.err
    # JDK 8's launcher earns a warning for CallStaticObjectMethod, which the tracer never calls.
    refute grep -E 'WARNING|FATAL' <(grep -v CallStaticObjectMethod java.out)
    grep -qx 'sum 500114.0, thrown 750' java.out
}
