# What the agent must do on every libc. A test file defines `compile OUTPUT ARGUMENT...` for its own.

# build_workload NAME [FLAG...]
build_workload() {
    compile "$1" -D_GNU_SOURCE -O2 -g -fomit-frame-pointer "$ROOT/tests/workloads/native/$1.c" "${@:2}"
}

# check_clocks PERCENT: at most this much is incomplete.
check_clocks() {
    build_workload through_libc
    local clock part
    for clock in "${CLOCKS[@]}"; do
        run -0 prof-record -e "$clock" -F 1000 -o out.collapsed -- ./through_libc 0.9
        assert_between "$(samples out.collapsed)" 850 1000
        for part in 'main;repeat;sort_numbers' 'main;repeat;format_numbers' 'run_thread;repeat;churn_blocks'; do
            assert_percent out.collapsed ";$part" 0 40
            assert_percent out.collapsed ";$part|\[incomplete\]" 26 100
        done
        assert_percent out.collapsed ';sort_numbers;|\[incomplete\]' 100 100 compare_numbers
        assert_percent out.collapsed ';format_numbers;|\[incomplete\]' 100 100 printf
        assert_percent out.collapsed '\[incomplete\]' 0 "$1"
    done
}

check_signals() {
    build_workload own_signals "$@"
    ./own_signals 0.2 >alone
    prof-record -F 2000 -o out.collapsed -- ./own_signals 0.2 >watched
    diff alone watched
    assert_between "$(samples out.collapsed)" 200 10000
}

check_fork_and_exec() {
    build_workload fork_exec
    prof-record -F 1000 -o out.collapsed -- ./fork_exec 0.6
    local part
    for part in in_parent in_child after_exec; do
        assert_percent out.collapsed "$part" 26 40
    done
}

check_optional_functions() {
    build_workload versioned_calls
    local event
    for event in cpu nativelock; do
        run -0 --separate-stderr prof-record -e $event -o out.jfr -- ./versioned_calls optional
        assert_output "all work"
    done
}

check_native_memory() {
    build_workload blocks -O1 "$@"
    record_all ./blocks forms
    assert_forms
}

# check_waits KIND: the waits add up to the workload's own count, and wall time finds them too.
check_waits() {
    build_workload contended "${@:2}"
    prof-record -e nativelock --wall 5ms -o out.jfr -- ./contended 0.8 "$1" sleep 2000 >truth
    local truth
    truth=$(awk '/^waited/ { last = $2 } END { print last }' truth)
    prof-report -q -e nativelock -f collapsed -o waits.txt out.jfr
    assert_near "$(samples waits.txt ';want_the_lock;')" "$truth" 15
    prof-report -q -e nativelock --holders --threads -f collapsed -o holders.txt out.jfr
    prof-report -q -e wall -f collapsed -o wall.txt out.jfr
    assert_percent wall.txt ';want_the_lock' 5 67
}

# check_dlopen AGENT: the program loads it through prof.h, static thread-local storage and all.
check_dlopen() {
    compile requests -D_GNU_SOURCE -O2 -g "$ROOT/tests/workloads/api/requests.c"
    ./requests load "$1" start interval=2ms,nativemem=0,event=cpu serve 10 stop file=out.jfr
    assert_served out.jfr 10
}
