#!/usr/bin/env bats
# Every user of JNI and JVMTI at once, under the JVM's own checks.

load ../cli/helpers
load ../cli/recording

EVERYTHING=(--all --alloc 64k --perf-map --probe 'file,socket,jdbc,servlet' --trace Contended.nap)

complaints() {
    grep -iE 'warning|fatal' || true
}

# assert_no_complaints JDK PROF_OPTION...
assert_no_complaints() {
    local program=("$1/bin/java" -Xcheck:jni -XX:TieredStopAtLevel=1 -Djava.io.tmpdir="$PWD"
        -cp "$WORKLOADS" Contended 0.3)
    # shellcheck disable=SC2016 # for the inner shell
    LC_ALL=C.UTF-8 prof-record "${@:2}" -o all.jfr -- \
        sh -c 'echo $$ >pid; exec "$@"' - "${program[@]}" >java.out 2>messages.txt
    rm -f "/tmp/perf-$(<pid).map"
    grep -q '^semaphore [0-9]' java.out
    # JDK 8's launcher earns a warning by itself.
    assert_equal "$(complaints <java.out)" "$("${program[@]:0:6}" Split 0.01 | complaints)"
    run cat messages.txt
    refute_output --regexp 'WARNING|did not start|refused'
}

@test "-Xcheck:jni has nothing to say of a whole recording, or of one that ends early" {
    for jdk in $(jdk_homes); do
        assert_no_complaints "$jdk" "${EVERYTHING[@]}"
        assert_no_complaints "$jdk" "${EVERYTHING[@]}" -d 1s
    done
}

@test "--jfrsync finds its settings under a name that JNI's own UTF-8 cannot spell" {
    local settings=$PWD/$'\xf0\x9f\x94\xa5'.jfc
    echo '<configuration version="2.0"><event name="jdk.JVMInformation">
        <setting name="enabled">true</setting><setting name="period">beginChunk</setting>
        </event></configuration>' >"$settings"
    for jdk in $(jdk_homes); do
        assert_no_complaints "$jdk" --jfrsync "$settings"
        run -0 jfr summary all.jfr
        assert_line --regexp 'jdk.JVMInformation +[1-9]'
    done
}
