# Starts the processes that the tests of prof-attach aim at. Loaded after helpers and recording.

teardown() {
    local pid
    for pid in "${started[@]}"; do
        kill -KILL "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
        rm -f "/tmp/.java_pid$pid" /tmp/hsperfdata_*/"$pid"
    done
    [[ -z ${public:-} ]] || rm -rf "$public"
}

has_said() {
    grep -qsx "$1" target.out
}

# start_target COMMAND...: sets `target`, and waits until it says that it is ready.
start_target() {
    rm -f target.out
    "$@" >target.out 2>target.err 3>&- &
    target=$!
    started+=("$target")
    wait_until has_said ready
}

# start_java [JVM_OPTION...]: on the JDK in `jdk`, or the one at hand.
start_java() {
    start_target "${jdk:+$jdk/bin/}java" -XX:TieredStopAtLevel=1 -cp "$WORKLOADS" "$@" Stuck
}

# Sets `public` to a folder that any user can read, with the workloads in it.
make_public_folder() {
    public=$(mktemp -d /var/tmp/prof-test.XXXXXX)
    cp "$WORKLOADS"/{*.class,borrowed,hostile} "$public"
    chmod -R a+rX "$public"
}

# start_container TMP_OPTIONS COMMAND...: as PID 1, with its own network and a /tmp that is mounted
# so. All else is read-only, and our build is hidden. Sets `target`.
start_container() {
    # shellcheck disable=SC2016 # for the inner shell
    start_target unshare --mount --pid --net --fork --mount-proc --kill-child bash -ec '
        mount -t tmpfs -o ro none "$BUILD"
        for folder in / /var/tmp /dev/shm /run; do
            ! mountpoint -q "$folder" || mount -o remount,bind,ro "$folder"
        done
        mount -t tmpfs -o "$1" none /tmp
        cd /
        exec "${@:2}"' container "$@"
    target=$(pgrep -P "$target")
    # A change of user clears the signal that --kill-child relies on.
    started+=("$target")
}

# refused REGEX ARGUMENT...: prof-attach fails with one line that matches.
refused() {
    run -2 prof-attach "${@:2}"
    # shellcheck disable=SC2154 # run sets it
    assert_equal "${#lines[@]}" 1
    assert_output --regexp "$1"
}

# Loads the agent, and has it join. ctimer cannot be sampled from outside.
visit() {
    prof-attach -q -e ctimer -d 20ms -o visit.jfr "$target"
}

# No signal has killed it, nor made it print its threads.
assert_undisturbed() {
    [[ $(ps -o state= -p "$target") == [RS] ]] || fail "the target has ended or stopped"
    assert_equal "$(<target.out)" ready
}
