#!/usr/bin/env bats
# Getting into a process: the failures, containers, borrowed threads, and a target that is hostile.
# shellcheck disable=SC2154 # targets.bash sets `target` and `public`

load helpers
load recording
load targets

has_agent() {
    grep -q libprofagent "/proc/$target/maps"
}

is_in_state() {
    grep -q "^State:.$1" "/proc/$target/status"
}

assert_unharmed() {
    kill -TERM "$target"
    wait "$target" || true
    assert_equal "$(tail -n 1 target.out)" unharmed
}

@test "a process that is absent, or another user's, is refused with the remedy" {
    refused 'there is no process 4194305.*prof-attach ps' 4194305
    refused "no process has the main class, jar or command 'absent-$$'" "absent-$$"
    require_root
    make_public_folder
    cp "$BUILD/bin/prof-attach" "$public"
    start_target "$WORKLOADS/borrowed" poll
    run -2 "${AS_STRANGER[@]}" "$public/prof-attach" threads "$target"
    assert_output --regexp 'no permission .* belongs to user root; run as that user'
    assert_unharmed
}

@test "a JVM with attach disabled gets no signal, however that was asked for" {
    local jdk
    for jdk in $(jdk_homes); do
        echo +DisableAttachMechanism >flags
        start_java -XX:Flags=flags
        refused 'attach disabled; restart it' threads "$target"
        assert_undisturbed
        JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism start_java -XX:-UsePerfData
        refused 'attach disabled; restart it' threads "$target"
        assert_undisturbed
    done
}

@test "a JVM with -Xrs is reached by its socket, and survives the loss of it" {
    local jdk
    for jdk in $(jdk_homes); do
        start_java -Xrs
        visit
        rm "/tmp/.java_pid$target"
        refused 'attach socket .* was deleted.*restart it' threads "$target"
        assert_undisturbed
    done
}

@test "a deleted socket is opened again by a JVM that can, and no request is left behind" {
    local jdk
    for jdk in $(jdk_homes); do
        start_java
        visit
        rm "/tmp/.java_pid$target"
        if (($(jdk_version "$jdk") == 8)); then
            refused 'attach socket .* was deleted' threads "$target"
        else
            visit
        fi
        [[ ! -e /tmp/.attach_pid$target ]]
        assert_undisturbed
    done
}

@test "a JVM that is still starting gets no SIGQUIT, and is awaited" {
    # A shell has its background jobs ignore the signal, which would hide a mistake.
    env --default-signal=QUIT java -XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup \
        -XX:PauseAtStartupFile=paused -cp "$WORKLOADS" Stuck >target.out 3>&- &
    target=$!
    started+=("$target")
    wait_until test -e paused
    refused 'is still starting.*try again' threads "$target"

    rm paused
    reaches() { prof-attach threads "$target" >/dev/null; }
    wait_until reaches
    wait_until has_said ready
    assert_undisturbed
}

@test "a JVM that is stopped is told apart from one that hangs, and both live" {
    start_java
    kill -STOP "$target"
    wait_until is_in_state T
    refused "is stopped; resume it with .kill -CONT $target" threads "$target"
    kill -CONT "$target"
    assert_undisturbed

    # Without safepoints in its loop, one thread keeps all others waiting for a collection.
    start_target java -XX:+UseSerialGC -XX:-UseCountedLoopSafepoints -XX:-TieredCompilation -Xbatch \
        -cp "$WORKLOADS" Hung
    is_hung() { ! prof-attach threads "$target" >/dev/null 2>hung.err; }
    wait_until is_hung
    assert_regex "$(<hung.err)" 'has not answered in [0-9]+ s, so it hangs'
    [[ ! -e /tmp/.attach_pid$target ]]
    assert_undisturbed
}

@test "a read-only container of another user gets one agent, and keeps no file of ours" {
    require_namespaces
    require_ptrace
    make_public_folder
    local jdk options has_run=
    for jdk in $(jdk_homes); do
        # A JDK under our home folder is closed to other users.
        "${AS_STRANGER[@]}" test -x "$jdk/bin/java" || continue
        has_run=yes
        for options in exec noexec; do
            start_container "$options" "${AS_STRANGER[@]}" "$jdk/bin/java" -cp "$public" Stuck
            visit
            visit
            assert_equal "$(grep -c 'r-xp.*libprofagent' "/proc/$target/maps")" 1
            assert_equal "$(find "/proc/$target/root/tmp/" ! -type d ! -name 1 -printf %f)" .java_pid1
            assert_equal "$(find "/proc/$target/fd" -lname '*libprofagent*')" ""
            assert_undisturbed
        done
    done
    [[ $has_run ]] || skip "no JDK here is open to other users"
}

@test "a container with nowhere to write: a native process is sampled, and a JVM's need is named" {
    require_namespaces
    require_ptrace
    make_public_folder
    start_container ro "${AS_STRANGER[@]}" "$public/borrowed" allocate
    prof-attach start -e ctimer "$target"
    has_names() { prof-attach dump -q -f collapsed "$target" | grep -q 'main;run;keep_allocating'; }
    wait_until has_names
    prof-attach stop -o /dev/null "$target"

    start_container ro java -cp "$public" Stuck
    refused 'cannot write to its /tmp.*mount a writable one' threads "$target"
    assert_undisturbed
}

@test "a user's own container is entered by that user, and by root with or without CAP_SYS_ADMIN" {
    require_namespaces
    "${AS_STRANGER[@]}" unshare --map-root-user true || skip "user namespaces are forbidden"
    make_public_folder
    mkdir "$public/own"
    cp -r "$BUILD"/{bin,lib} "$public/own"
    # shellcheck disable=SC2016 # for the inner shell
    start_target "${AS_STRANGER[@]}" unshare --map-root-user --mount --pid --net --fork --mount-proc \
        --kill-child bash -ec 'mount -t tmpfs none /tmp; mount -t tmpfs none "$1/own"; cd /
                               exec java -cp "$1" Stuck' container "$public"
    target=$(pgrep -P "$target")

    "${AS_STRANGER[@]}" "$public/own/bin/prof-attach" -d 20ms -o /dev/null "$target"
    visit
    setpriv --bounding-set=-sys_admin prof-attach -d 20ms -o /dev/null "$target"
    assert_equal "$(find "/proc/$target/root/tmp/" -name '*prof*')" ""
    assert_undisturbed
}

@test "a borrowed thread's wait is not cut short, even if the agent itself sleeps" {
    require_ptrace
    local call
    for call in nanosleep poll select epoll sigtimedwait; do
        start_target "$WORKLOADS/borrowed" "$call"
        visit
        prof-attach start -q -e ctimer "$target"
        refused 'already being recorded' -e ctimer -d 20ms -o /dev/null "$target"
        prof-attach stop -q -o /dev/null "$target"
        assert_unharmed
    done
}

@test "a thread that allocates all the time is borrowed between allocations" {
    require_ptrace
    for _ in 1 2 3 4 5; do
        start_target "$WORKLOADS/borrowed" allocate
        visit
        assert_unharmed
    done
}

@test "a program that has forbidden reads of the processor's counter is sampled, and lives" {
    require_ptrace
    start_target "$WORKLOADS/borrowed" timeless
    prof-attach start -q -e ctimer "$target"
    await_work "$target" 20
    prof-attach stop -q -o out.jfr "$target"
    has_samples out.jfr 5
    assert_unharmed
}

# Starts an attach that stays inside dlopen() until the target gets SIGUSR2. Sets `profiler`.
attach_halfway() {
    grep -qw avx2 /proc/cpuinfo || skip "needs AVX2"
    start_target "$WORKLOADS/borrowed" "$1" gate
    prof-attach -e ctimer -d 20ms -o /dev/null "$target" 3>&- &
    profiler=$!
    started+=("$profiler")
    is_at_gate() { [[ $(<"/proc/$target/syscall") == "202 "* ]]; }
    wait_until is_at_gate
    kill -USR1 "$target"
}

@test "a borrowed thread keeps its registers, red zone and errno, and gets its signals" {
    require_ptrace
    attach_halfway registers
    kill -USR2 "$target"
    wait "$profiler"
    wait_until has_said signal
    has_agent
    assert_unharmed
}

@test "a borrowed thread finds its own way back when we are killed" {
    require_ptrace
    local mode
    for mode in registers nanosleep epoll; do
        attach_halfway "$mode"
        kill -KILL "$profiler"
        wait "$profiler" || true
        kill -USR2 "$target"
        wait_until has_said signal
        assert_unharmed
    done
}

@test "a thread inside the dynamic linker's lock is never borrowed" {
    require_ptrace
    start_target "$WORKLOADS/borrowed" callback
    refused "clear of libc's locks" -e ctimer -o /dev/null "$target"
    run -1 has_agent
    assert_unharmed
}

@test "a static program, and one that seccomp would kill, are refused and live" {
    require_ptrace
    require_root
    start_target "$WORKLOADS/sandbox" refuse-perf "$WORKLOADS/borrowed" poll
    visit
    assert_unharmed
    start_target "$WORKLOADS/borrowed" confined
    refused 'seccomp filter that might kill it' -e ctimer -o /dev/null "$target"
    assert_unharmed

    cc -D_GNU_SOURCE -static -pthread -o static "$ROOT/tests/workloads/native/borrowed.c" ||
        skip "there is no static libc"
    start_target ./static poll
    refused 'statically linked.*-e cpu' -e ctimer -o /dev/null "$target"
    assert_unharmed
}

# record_hostile FILE...: until the target has done its worst.
record_hostile() {
    # The agent must not use the lanes too.
    prof-attach -e ctimer --interval 1h "${@/#/--output=}" "$target" 3>&- &
    profiler=$!
    started+=("$profiler")
    wait_until has_said "done"
    kill -TERM "$profiler"
    wait "$profiler"
}

@test "the collector survives a target that scribbles over the shared memory" {
    require_ptrace
    start_target "$WORKLOADS/hostile" scribble
    record_hostile out.jfr out.html out.pb.gz
    prof-report --strict -f collapsed -o out.txt out.jfr
    (($(samples out.txt) > 0))
}

@test "the collector reads no file that the target could not" {
    require_root
    require_ptrace
    require_tool objcopy
    make_public_folder
    install -m 644 "$WORKLOADS/libsecond.so" "$public/open.so"
    install -m 640 "$WORKLOADS/borrowed" "$public/secret"
    install -d -m 700 "$public/closed"
    install -m 644 "$WORKLOADS/borrowed" "$public/closed/inside"
    rm "$public/borrowed"
    ln -s secret "$public/link"
    objcopy --strip-all --add-gnu-debuglink="$public/link" "$public/secret" "$public/stripped"
    chmod 644 "$public/stripped"
    mkfifo -m 666 "$public/pipe"

    start_target "${AS_STRANGER[@]}" "$public/hostile" name /dev/zero "/proc/self/root$public/secret" \
        "$public"/{open.so,secret,link,closed/inside,stripped,pipe}
    record_hostile out.collapsed
    grep -q second_work out.collapsed
    run -1 grep -E 'on_signal|wait_in_' out.collapsed
}

@test "links that a JVM's user plants lead us nowhere" {
    require_namespaces
    make_public_folder
    start_java
    prof-attach threads "$target" >/dev/null
    local outer=$target
    start_container rw "${AS_STRANGER[@]}" java -cp "$public" Stuck
    local inside=/proc/$target/root/tmp

    ln -s "$PWD/created" "$inside/.attach_pid1"
    refused 'is not a file of that JVM.s user; remove it' threads "$target"
    [[ ! -e created ]]

    # In our root, this link would lead to the other JVM.
    rm "$inside/.attach_pid1"
    ln -s "/tmp/.java_pid$outer" "$inside/.java_pid1"
    chown -h 54321 "$inside/.java_pid1"
    run -0 prof-attach threads "$target"
    assert_line --regexp '^1 thread, .*: main \([0-9]{1,2}\)$'
    assert_undisturbed
}

@test "a thread that wakes into one long system call has that time counted" {
    require_ptrace
    mkfifo pipe
    dd if=/dev/urandom of=pipe bs=200M count=1 3>&- &
    target=$!
    started+=("$target")
    wait_until grep -q '^257 ' "/proc/$target/syscall" # openat
    prof-attach start -q -e ctimer -F 1000 "$target"
    wait_until grep -q '^ID' "/proc/$target/timers"

    exec 8<pipe
    read -r -n 1 -u 8
    prof-attach stop -q -o out.collapsed "$target"
    local milliseconds=$((10 * $(cpu_hundredths "$target")))
    assert_between "$(samples out.collapsed read)" $((milliseconds * 7 / 10)) $((milliseconds + 40))
}
