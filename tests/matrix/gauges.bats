#!/usr/bin/env bats
# The gauges of every collector on every JDK, against what the workload keeps and its beans say.
# shellcheck disable=SC2154 # record_levels and start_target set variables

load ../cli/helpers
load ../cli/recording
load ../cli/targets
load ../cli/gauges

# for_each_jdk CHECK OPTION...: on those that have the options.
for_each_jdk() {
    local jdk options=(-XX:+UnlockExperimentalVMOptions "${@:2}") offers=0
    for jdk in $(jdk_homes); do
        "$jdk/bin/java" "${options[@]}" -version 2>/dev/null || continue
        offers=1
        record_levels "$jdk" "${options[@]}"
        assert_heap_is_what_is_kept
        "$1"
    done
    ((offers)) || skip "no JDK here offers it"
}

has_all() {
    assert_counters_are_the_beans
    assert_equal "$(last_reading levels.jfr collections)" "$collections"
}

# It goes on by itself, and a major cycle has two young ones.
has_cycles() {
    assert_counters_are_the_beans
    assert_between "$(last_reading levels.jfr collections)" "$collections" $((2 * collections + 2))
}

has_no_collections() {
    assert_counters_are_the_beans
    assert_equal "$(readings levels.jfr collections)" ''
}

has_no_counters() {
    assert_equal "$(last_reading levels.jfr collections)" "$collections"
    assert_equal "$(readings levels.jfr classes)$(readings levels.jfr java-threads)" ''
}

@test "G1" {
    for_each_jdk has_all -XX:+UseG1GC
}

@test "Parallel" {
    for_each_jdk has_all -XX:+UseParallelGC
}

@test "Serial" {
    for_each_jdk has_all -XX:+UseSerialGC
}

@test "ZGC" {
    for_each_jdk has_cycles -XX:+UseZGC
}

@test "Shenandoah" {
    for_each_jdk has_no_collections -XX:+UseShenandoahGC
}

@test "-XX:-UsePerfData" {
    for_each_jdk has_no_counters -XX:+UseG1GC -XX:-UsePerfData
}

@test "where the JVM's memory may not be read, its shared counters serve" {
    require_namespaces
    start_java -XX:+UseG1GC
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount bash -ec 'mount --bind /dev/null "/proc/$1/mem"
        prof-attach -q -d 2 -o levels.jfr "$1"' hidden "$target"
    local loaded unloaded
    read -r loaded _ unloaded _ < <(jstat -class "$target" | tail -n 1)
    assert_between "$(last_reading levels.jfr classes)" $((loaded - unloaded - 20)) "$loaded"
    assert_equal "$(last_reading levels.jfr collections)" \
        "$(jstat -gcutil "$target" | awk 'END { print $7 + $9 }')"
    [[ $(last_reading levels.jfr heap) ]]
}

@test "another user's JVM in a container has its gauges" {
    require_namespaces
    make_public_folder
    start_container mode=1777 "${AS_STRANGER[@]}" java -XX:+UseSerialGC -cp "$public" Stuck
    prof-attach -q -d 2 -o levels.jfr "$target"
    (($(last_reading levels.jfr heap) > 0 && $(last_reading levels.jfr classes) > 400))
}

@test "--all does not complain of live on any JDK" {
    local jdk
    for jdk in $(jdk_homes); do
        run -0 prof-record --all -o all.jfr -- "$jdk/bin/java" -Xmn8m -cp "$WORKLOADS" LateLeak 1
        refute_output --partial missing
        assert_output --regexp '[1-9][0-9]* allocation samples'

        start_java
        run -0 prof-attach --all -d 1 -o all.jfr "$target"
        refute_output --partial missing
    done
}
