#!/usr/bin/env bats
# prof.jar on every JDK, with virtual threads, and loaded into a running JVM.
# shellcheck disable=SC2154 # start_until_waiting sets `program`

load ../cli/helpers
load ../cli/recording
load ../cli/api

# on_each_jdk CHECK: in a folder for each.
on_each_jdk() {
    local jdk
    for jdk in $(jdk_homes); do
        echo "on $jdk"
        JAVA=$jdk/bin/java
        cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
        "$1" "$jdk"
    done
}

check_attach_with_checked_jni() {
    check_late_attach "$JAVA" -Xcheck:jni "${REQUESTS[@]}"
    # JDK 8's own launcher earns such a warning for each argument.
    (($(jdk_version "$1") == 8)) || run -1 grep -E 'WARNING|JNI' out
}

check_java_control() {
    check_control "$JAVA" "${REQUESTS[@]}"
}

check_virtual_threads() {
    (($(jdk_version "$1") >= 21)) || return 0
    prof-record -q -F 1000 -o out.jfr -- "$JAVA" -Djdk.virtualThreadScheduler.parallelism=3 "${REQUESTS[@]}" virtual 40
    prof-report -q -f collapsed -o all.txt out.jfr
    prof-report -q -f collapsed --span red -o red.txt out.jfr
    assert_between "$(samples all.txt Requests.blue)" 20 1000000
    assert_equal "$(samples red.txt Requests.blue)" 0
    assert_equal "$(samples red.txt Requests.red)" "$(samples all.txt Requests.red)"
    assert_equal "$(span_figure out.jfr red calls)" 20
}

check_loading_later() {
    start_until_waiting "$JAVA" "${REQUESTS[@]}" await go serve 2 await end
    cat >Load.java <<'END'
public class Load {
    public static void main(String[] words) throws Exception {
        com.sun.tools.attach.VirtualMachine.attach(words[0]).loadAgent(words[1], words[2]);
    }
}
END
    "$1/bin/javac" -cp "$1/lib/tools.jar" Load.java
    "$JAVA" -cp "$1/lib/tools.jar:." Load "$program" "$JAR" start,interval=2ms
    touch go
    wait_until grep -q '^awaiting end' out
    "$JAVA" -cp "$1/lib/tools.jar:." Load "$program" "$JAR" stop,file=out.jfr
    touch end
    wait "$program"
    assert_served out.jfr 2
}

@test "no JDK prints anything without a profiler" {
    on_each_jdk check_silence_without_a_profiler
}

@test "nor under prof-record" {
    on_each_jdk check_spans_under_prof_record
}

@test "a span follows its virtual thread from carrier to carrier" {
    require_jdk 21
    on_each_jdk check_virtual_threads
}

@test "a late attach links the class" {
    on_each_jdk check_attach_with_checked_jni
}

@test "the API controls a recording" {
    on_each_jdk check_java_control
}

@test "-javaagent and the bean work" {
    on_each_jdk check_javaagent
}

@test "the jar can be loaded into a running JVM" {
    on_each_jdk check_loading_later
}
