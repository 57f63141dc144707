#!/usr/bin/env bats
# Stacks and clocks, on native programs whose true profile is known.

load helpers
load recording

# assert_agrees_with_time COLLAPSED TIMES: at 1000 Hz, against GNU time's user and system seconds.
assert_agrees_with_time() {
    assert_between "$(tail -n 1 "$2" | awk -v samples="$(samples "$1")" '{ print samples / 10 / ($1 + $2) }')" 95 105
}

@test "code without frame pointers shows its whole stack, inlined functions included" {
    prof-record -F 1000 --ann -o out.collapsed -- "$WORKLOADS/inlined" 0.5
    assert_percent out.collapsed '^_start;.*;main;outer;inlined_middle_\[i\];inner;inlined_leaf_\[i\][ ;]' 95 100
}

@test "--cstack fp follows frame pointers, and --cstack no drops native frames" {
    cc -O1 -g -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -o framed "$ROOT/tests/workloads/native/inlined.c"
    local mode
    for mode in fp dwarf; do
        prof-record -F 1000 --cstack $mode -o out.collapsed -- ./framed 0.3
        assert_percent out.collapsed '^_start;.*;main;outer;inlined_middle;inner' 90 100
    done
    prof-record -F 1000 --cstack no -o out.collapsed -- ./framed 0.3
    assert_percent out.collapsed '^\[no stack\] ' 95 100
}

@test "a stack that cannot be unwound is marked, and counted in the closing line" {
    cc -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -o bare "$ROOT/tests/workloads/native/inlined.c"
    run -0 prof-record -F 1000 -o out.collapsed -- ./bare 0.3
    assert_percent out.collapsed '^\[incomplete\];' 100 100 ';inner'
    assert_output --partial " $(samples out.collapsed '^\[incomplete\]') incomplete"
}

@test "--max-stack N/M keeps the innermost M frames of a stack deeper than N" {
    run -0 prof-record --all-user --max-stack 4/2 -o out.collapsed -- "$WORKLOADS/inlined" 0.3
    assert_percent out.collapsed '^\[truncated\];outer;inlined_middle;inner;inlined_leaf ' 85 100
    assert_output --partial " $(samples out.collapsed '^\[truncated\]') truncated"
}

@test "a program that is deleted as it runs keeps its names" {
    cp "$WORKLOADS/inlined" doomed
    exec {program}<doomed
    rm doomed
    prof-record -o out.collapsed -- "/proc/self/fd/$program" 0.3
    assert_percent out.collapsed inlined_leaf 85 100
}

@test "libraries that take turns at one address keep their own names" {
    prof-record -F 4000 -o out.collapsed -- "$WORKLOADS/dlopen_loop" 1
    assert_percent out.collapsed ';run_first;' 100 100 ';first_work'
    assert_percent out.collapsed ';run_second;' 100 100 ';second_work'
}

@test "dd shows kernel frames under its read" {
    require_kernel_frames
    prof-record -F 1000 -o out.collapsed -- dd if=/dev/zero of=/dev/null bs=1M count=4000
    assert_percent out.collapsed 'read;.*do_syscall_64_\[k\];.*vfs_read_\[k\]' 70 100
}

@test "children are followed through fork and exec, on every clock" {
    local clock part
    for clock in "${CLOCKS[@]}"; do
        prof-record -e "$clock" -F 250 -o out.collapsed -- "$WORKLOADS/fork_exec" 1.5
        for part in in_parent in_child after_exec; do
            assert_percent out.collapsed ";main;$part" 30 37
        done
    done
}

@test "samples agree with the CPU time, and the kernel's half is under its call, on every clock" {
    local clock
    for clock in "${CLOCKS[@]}"; do
        prof-record -e "$clock" -F 1000 -f collapsed -- time -f '%U %S' "$WORKLOADS/system_calls" 2 >out.txt 2>errors
        grep -E '^[0-9.]+ [0-9.]+$' errors >cpu
        assert_agrees_with_time out.txt cpu
        assert_percent out.txt ';in_kernel' 38 62
    done
}

@test "the same holds for an ordinary user" {
    ((EUID == 0)) || skip "this is already an ordinary user"
    local clock
    for clock in "${CLOCKS[@]}"; do
        as_stranger prof-record -e "$clock" -F 1000 -f collapsed -- time -f '%U %S' ./system_calls 2 >out.txt 2>errors
        grep -E '^[0-9.]+ [0-9.]+$' errors >cpu
        assert_agrees_with_time out.txt cpu
        assert_percent out.txt ';in_kernel' 38 62
    done
}

@test "--all-user leaves the kernel's time out" {
    require_perf_events
    prof-record --all-user -F 1000 -o out.collapsed -- "$WORKLOADS/system_calls" 1
    assert_percent out.collapsed ';in_user' 90 100
    assert_between "$(samples out.collapsed)" 350 600
}

@test "where perf events are forbidden, cpu falls back and says what that costs" {
    run -0 "$WORKLOADS/sandbox" refuse-perf prof-record -o out.collapsed -- "$WORKLOADS/inlined" 0.5
    assert_line --regexp 'the clock is ctimer: no kernel frames'
    assert_between "$(samples out.collapsed inlined_leaf)" 45 55
}

@test "a thread that blocks every signal is sampled" {
    prof-record -F 1000 -o out.collapsed -- "$WORKLOADS/small_stacks" 0.5
    assert_percent out.collapsed ';start_thread;run;at_the_edge' 70 100
}

@test "sampling goes on after the program closes our descriptors" {
    prof-record -o out.collapsed -- "$WORKLOADS/close_descriptors" 0.5
    assert_between "$(samples out.collapsed after_closing)" 45 55
}
