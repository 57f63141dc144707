#!/usr/bin/env bats
# The build for aarch64, under qemu-user. What needs a kernel is in aarch64-kernel.bats.

load ../cli/helpers
load ../cli/recording
load aarch64

setup_file() {
    require_aarch64
    cross_make all unit-tests
}

# record_program [OPTION...] -- [QEMU_OPTION...] PROGRAM...: gives out.jfr and out.txt.
record_program() {
    record_emulated -o out.jfr "$@"
    prof-report -q -f collapsed -o out.txt out.jfr
}

@test "every kind of frame unwinds at any instruction, however the program was built" {
    local options
    for options in -fno-omit-frame-pointer '-fomit-frame-pointer -mbranch-protection=pac-ret+leaf+b-key' \
        '-O0 -no-pie -mbranch-protection=standard'; do
        # shellcheck disable=SC2086 # several words
        cross_compile frames frames $options
        record_program -F 1000 -- -singlestep -cpu max,pauth-impdef=on ./frames 2
        assert_frames out.txt
        assert_percent out.txt 'strlen@plt' 1 50 ';in_stub'
    done
}

@test "frame records serve where there are no rules, and with --cstack fp" {
    cross_compile framed frames -fno-asynchronous-unwind-tables -fno-unwind-tables
    local mode
    for mode in fp dwarf; do
        record_program -F 1000 --cstack $mode -- ./framed 1.2
        assert_percent out.txt ';work;in_callback;qsort.*;compare;' 100 100 ';compare;'
        assert_percent out.txt ';work;in_(leaf|varying);call_leaves;leaf' 100 100 'in_(leaf|varying);(.*;)?leaf'
        # A handler's return address follows no call, so a frame record alone is not believed there.
        grep -v ';on_signal' out.txt >called.txt
        assert_percent called.txt '\[incomplete\]' 0 0 'in_|leaf|leaves'
    done
}

@test "the child of a fork is followed" {
    cross_compile fork_exec fork_exec
    # Its last exec fails, since qemu-user cannot make one.
    run record_emulated -F 250 -o out.collapsed -- ./fork_exec 1.5
    assert_percent out.collapsed ';main;in_child' 45 55 ';main;in_'
}

@test "libraries that take turns at one address keep their own names" {
    cross_make workloads/{dlopen_loop,libplugin.so,libsecond.so}
    local program=$CROSS/workloads/dlopen_loop
    record_program -F 1000 -- "$program" 2
    assert_percent out.txt ';run_first;' 100 100 ';first_work'
    assert_percent out.txt ';run_second;' 100 100 ';second_work'
}

@test "every allocation is counted, with pages of 4, 16 and 64 KB" {
    cross_compile blocks blocks
    local page
    for page in 4096 16384 65536; do
        record_program --nativemem 0 -- -p $page ./blocks forms
        assert_equal "$(samples out.txt ';main;.*keep_forms;')" 11111111
        prof-report -q --leak --tail 0 -f collapsed -o leaks.txt out.jfr
        assert_equal "$(samples leaks.txt ';keep_forms;') $(samples leaks.txt ';free_forms;')" '11111111 0'
    done
}

@test "waits for a mutex add up to what the program measured" {
    cross_compile contended contended -fomit-frame-pointer -mbranch-protection=standard
    record_program -e nativelock -- ./contended 4 mutex sleep 200000 >truth
    local truth
    truth=$(awk '/^waited/ { last = $2 } END { print last }' truth)
    assert_near "$(samples out.txt ';run_waiter;want_the_lock;')" "$truth" 15
}

@test "stacks that were copied on aarch64 unwind alike on both machines" {
    cross_compile frames frames -static -mbranch-protection=pac-ret+leaf \
        "$ROOT/tests/workloads/native/aarch64/copy_stacks.c"
    emulate -cpu max,pauth-impdef=on ./frames 4
    PYTHONPATH=$ROOT/tests/cli python3 -B - >perf.data <<'END'
import os
from perf_data import *

SLOT, REGISTERS = 16384, 33 * 8
with open("copies", "rb") as file:
    slots = [slot.ljust(SLOT, b"\0") for slot in iter(lambda: file.read(SLOT), b"")]
size = words(SLOT - REGISTERS)
copies = (words(2) + slot[:REGISTERS] + size + slot[REGISTERS:] + size for slot in slots)
write(event(fields=USUAL_FIELDS | REGS_USER | STACK_USER, registers=2**33 - 1), comm("frames"),
      mmap(os.path.realpath("frames"), 0x400000, 0x100000, inode=os.stat("frames").st_ino),
      *(sample(USER, after=copy, ip=1) for copy in copies))
END
    prof-report -q -f collapsed -o here.txt perf.data
    emulate "$CROSS/bin/prof-report" -q -f collapsed -o there.txt perf.data
    cmp here.txt there.txt
    # The emulator returns from a signal by a page of its own, which the recording does not list.
    grep -v ';on_signal' here.txt >called.txt
    assert_percent called.txt '\[incomplete\]' 0 0 'in_|leaf|leaves'
    local start='^frames;(_start;.*;main|thread_start;start_thread);work'
    assert_percent called.txt "$start;in_callback;_*qsort.*;compare;call_leaves" 100 100 ';compare;'
    assert_percent called.txt "$start;in_(leaf|varying);call_leaves;leaf" 100 100 'in_(leaf|varying);.*;leaf'
    assert_percent called.txt "$start;in_stub" 100 100 'strlen|in_stub'
}

@test "the unit tests pass" {
    local test count=0
    for test in "$CROSS"/tests/{,aarch64/}*_test; do
        (cd "$ROOT" && emulate "$test")
        count=$((count + 1))
    done
    ((count > 10))
}

@test "the filters write what those of x86-64 write" {
    local recording=$ROOT/tests/recordings/format-1.jfr format
    for format in text json collapsed svg html pprof; do
        prof-report -f $format -o here "$recording"
        emulate "$CROSS/bin/prof-report" -f $format -o there "$recording"
        cmp here there
    done
    printf 'main;\xc3\xa9t\xc3\xa9;\xff 700\nmain;b 300\n' >before
    printf 'main;\xc3\xa9t\xc3\xa9;\xff 500\nmain;b 800\n' >after
    assert_equal "$(emulate "$CROSS/bin/prof-diff" before after)" "$(prof-diff before after)"
    prof-heat -o here.html "$recording"
    emulate "$CROSS/bin/prof-heat" -o there.html "$recording"
    cmp here.html there.html
}
