#!/usr/bin/env bats
# Native memory: totals and leaks of programs whose every block is known.
# shellcheck disable=SC2154 # targets.bash sets `target`

load helpers
load recording
load targets
load nativemem

ALLOCATORS=(libjemalloc.so.2 libtcmalloc_minimal.so.4)

# ask SIGNAL TURN: has `blocks serve` play its scene (USR1), or say whose malloc it has (USR2).
ask() {
    kill "-$1" "$target"
    wait_until has_said "done $2"
}

is_hooked() {
    ask USR2 $((++turn))
    tail -n 2 target.out | grep -q 'malloc libprofagent.so, free libprofagent.so'
}

@test "small and huge blocks add up, and only what is never freed is a leak" {
    run -0 prof-record -e nativemem -o out.jfr -- "$WORKLOADS/blocks" mixed
    assert_output --regexp '^prof-record: [0-9]+ native allocation samples, 0 dropped, 0 incomplete'
    report out.jfr
    assert_mixed
    prof-report -e nativemem --objects -f collapsed -o objects.txt out.jfr
    assert_between "$(bytes objects.txt ';churn_small;')" 2850000 3150000
    assert_equal "$(bytes objects.txt ';churn_huge;')" 40
    run -0 prof-report --leak --tail 0 out.jfr
    assert_line --regexp '^ *100.0% +100.0% .* leak_steadily$'
}

@test "a note says how much the default tail leaves out" {
    prof-record --nativemem 0 -o out.jfr -- "$WORKLOADS/blocks" forms
    # A recording from long ago puts the whole of this one in the last tenth of their time.
    "$BUILD/generators/events_to_jfr" 1 <<<'cpu 0 0 main running main' >old.jfr
    run -0 prof-report --leak -f collapsed old.jfr out.jfr
    assert_output --regexp ': 10\.[67] MiB that is not freed is left out.*--tail 0'
    run -0 prof-report --leak --tail 0 -f collapsed old.jfr out.jfr
    refute_output --partial 'left out'
}

@test "every form is counted once, under its own name and with no frame of ours" {
    record_all "$WORKLOADS/blocks" forms
    assert_forms
    sed -n 's/^_start;.*;keep_forms;use_every_form;//p' all.txt | xargs >leaves
    assert_equal "$(<leaves)" "aligned_alloc 10000 calloc 10 malloc 1 memalign 100000 \
posix_memalign 1000 realloc 10000100 valloc 1000000"
}

@test "other ways of walking give the same totals" {
    build framed native/blocks.c -fno-omit-frame-pointer
    prof-record --nativemem 0 --cstack fp -o out.jfr -- ./framed forms
    report out.jfr
    assert_forms
    assert_equal "$(bytes all.txt ';keep_forms;use_every_form;malloc ')" 1
    prof-record --nativemem 0 --cstack no -o out.jfr -- ./framed forms
    report out.jfr
    assert_equal "$(bytes all.txt '^valloc ')" 2000000
}

@test "a program at a fixed address, with lazy binding and a pointer to free" {
    build fixed native/blocks.c -fno-pie -no-pie -Wl,-z,lazy
    record_all ./fixed forms
    assert_forms
}

@test "mappings count as they are committed, moved and unmapped in part" {
    record_all "$WORKLOADS/blocks" mappings
    assert_bytes only_reserve 0 0
    assert_bytes commit_and_uncommit $((16 * MIB)) $((12 * MIB))
    assert_bytes unmap_in_part $((32 * MIB)) $((8 * MIB))
    assert_bytes remap $((6 * MIB)) $((5 * MIB))
    assert_bytes unmap_together $((128 * MIB)) 0
}

@test "failed calls count for nothing, and errno is as it would be" {
    record_all "$WORKLOADS/blocks" failures
    assert_bytes fail_to_allocate 500 500
    assert_bytes free_after_failure 700 0
}

@test "each process of a fork has its own account" {
    record_all "$WORKLOADS/blocks" fork
    assert_bytes keep_in_parent 900 900
    assert_bytes leak_in_child 800 800
    record_all "$WORKLOADS/blocks" clone
    assert_bytes keep_in_parent 900 900
}

@test "a storm of large blocks is thinned out, and still adds up" {
    run -0 prof-record -e nativemem -o out.jfr -- "$WORKLOADS/blocks" storm
    assert_output --partial "less often"
    report out.jfr
    assert_bytes play_storm 600000000000 0 5
}

@test "a seccomp filter that forbids our calls ends the recording, and not the program" {
    grep -qx 'Seccomp:.0' /proc/self/status || skip "strict mode is refused under a filter"
    run -0 prof-record --nativemem 0 -o out.jfr -- "$WORKLOADS/blocks" sandbox
    assert_output --partial "seccomp filter"
    report out.jfr
    assert_equal "$(bytes all.txt ';play_sandbox;')" 900
}

@test "threads that allocate less than an interval still add up" {
    prof-record --nativemem 100k -o out.jfr -- "$WORKLOADS/blocks" threads
    report out.jfr
    # 2,000 draws at even odds deviate by 2.3%.
    assert_bytes allocate_briefly 100000000 0 12
}

@test "jemalloc and tcmalloc, linked or preloaded, and none of their own mappings" {
    local allocator
    for allocator in "${ALLOCATORS[@]}"; do
        LD_PRELOAD=$allocator record_all "$WORKLOADS/blocks" forms
        assert_forms
        assert_equal "$(bytes all.txt ';mmap ')" 0
        LD_PRELOAD=$allocator record_all "$WORKLOADS/blocks" mappings
        assert_bytes unmap_in_part $((32 * MIB)) $((8 * MIB))
        assert_bytes remap $((6 * MIB)) $((5 * MIB))

        build linked native/blocks.c "-l:$allocator"
        prof-record -e nativemem -o out.jfr -- ./linked mixed
        report out.jfr
        assert_mixed
    done
}

@test "new and delete in every form, with bad_alloc and a new_handler, on each allocator" {
    build new_delete cpp/new_delete.cc -std=c++17
    local allocator
    for allocator in "" "${ALLOCATORS[@]}"; do
        LD_PRELOAD=$allocator record_all ./new_delete >said
        assert_equal "$(<said)" $'bad_alloc after 2 calls of the handler\nnothrow gives null'
        assert_bytes keep_every_form "$NEW_FORMS" "$NEW_FORMS"
        assert_bytes delete_every_way $((84 * 64)) 0
        assert_percent all.txt ';operator new' 100 100 keep_every_form
    done
}

@test "an allocator that calls another and takes a lock is not entered twice" {
    LD_PRELOAD=$WORKLOADS/libearly_allocator.so record_all "$WORKLOADS/blocks" forms
    assert_forms
}

@test "an allocator in the program is named, and its mappings are shown" {
    build static_jemalloc native/blocks.c -l:libjemalloc_pic.a -lm
    run -0 prof-record -e nativemem -o out.jfr -- ./static_jemalloc mixed
    assert_output --partial "static_jemalloc has jemalloc linked statically, which cannot be hooked"
    report out.jfr
    assert_percent all.txt ';mmap ' 100 100
    assert_between "$(bytes all.txt ';leak_steadily;')" 100000000 160000000

    build static native/malloc_loop.c -static
    run -0 prof-record -e nativemem -o out.jfr -- ./static 0.01 1 1
    assert_output --regexp "statically linked.*its allocator cannot be hooked"
}

@test "without nativemem, malloc is the program's own" {
    run -0 prof-record -q -e "cpu,$WAITS" -o out.jfr -- "$WORKLOADS/blocks" whose
    assert_output "malloc libc.so.6, free libc.so.6"
    LD_PRELOAD=libjemalloc.so.2 run -0 prof-record -q -o out.jfr -- "$WORKLOADS/blocks" whose
    assert_output "malloc libjemalloc.so.2, free libjemalloc.so.2"
}

@test "programs built with sanitizers run as they do alone" {
    local sanitizer
    for sanitizer in address thread; do
        build checked native/blocks.c "-fsanitize=$sanitizer"
        export ASAN_OPTIONS=detect_leaks=0
        ./checked whose || skip "-fsanitize=$sanitizer does not run here"
        record_all ./checked fork
        # ThreadSanitizer keeps SIGSEGV to itself, so its stacks are not walked.
        assert_between "$(bytes leaks.txt ';malloc ')" 1700 100000
    done
    build checked native/blocks.c -fsanitize=address
    # What we remember of a block must not hide its leak.
    ASAN_OPTIONS=exitcode=23 run -23 ./checked library "$WORKLOADS/liblate_blocks.so"
    local alone=${lines[-1]}
    ASAN_OPTIONS=exitcode=23 run -23 prof-record -q --nativemem 0 -o out.jfr -- \
        ./checked library "$WORKLOADS/liblate_blocks.so"
    assert_equal "${lines[-1]}" "$alone"
}

@test "a library that is loaded later is followed from its constructor on" {
    record_all "$WORKLOADS/blocks" library "$WORKLOADS/liblate_blocks.so"
    assert_bytes leak_in_constructor 11000000 11000000
    assert_bytes work_in_library 10000000 7000000
}

@test "an attach hooks every allocator, and stop undoes it" {
    require_ptrace
    local allocator turn
    for allocator in "" "${ALLOCATORS[@]}"; do
        LD_PRELOAD=$allocator start_target "$WORKLOADS/blocks" serve forms
        turn=0
        for _ in 1 2; do
            prof-attach start --nativemem 0 "$target"
            await_hooks
            is_hooked
            ask USR1 $((++turn))
            prof-attach stop -o out.jfr "$target"
            report out.jfr
            assert_forms
            assert_equal "$(bytes all.txt opendir)" 0
            ask USR2 $((++turn))
            assert_equal "$(tail -n 2 target.out | head -n 1)" \
                "malloc ${allocator:-libc.so.6}, free ${allocator:-libc.so.6}"
        done
    done
}

@test "a library that is loaded after an attach has its blocks and its waits recorded" {
    require_ptrace
    start_target "$WORKLOADS/blocks" serve library "$WORKLOADS/liblate_blocks.so"
    prof-attach start -e nativemem --nativelock 0 "$target"
    await_hooks
    ask USR1 1
    prof-attach stop -o out.jfr "$target"
    report out.jfr
    assert_bytes leak_in_constructor 11000000 11000000
    prof-report -e nativelock --samples -f collapsed -o waits.txt out.jfr
    # A waiter that is slow to start finds the lock free.
    assert_between "$(samples waits.txt ';wait_in_library;pthread_mutex_t')" 25 50
    ask USR1 2
}

@test "Unsafe and direct buffers have Java stacks, at launch and after an attach" {
    prof-record -e nativemem -o out.jfr -- java -cp "$WORKLOADS" OffHeap
    report out.jfr
    assert_off_heap

    start_target java -cp "$WORKLOADS" OffHeap go
    prof-attach start -e nativemem "$target"
    await_hooks
    touch go
    wait_until has_said "done"
    prof-attach stop -o out.jfr "$target"
    report out.jfr
    assert_off_heap
}

@test "the agent alone takes nativemem and nofree" {
    LD_PRELOAD=$BUILD/lib/libprofagent.so PROF_COMMAND=start,nativemem=0,file=out.jfr \
        "$WORKLOADS/blocks" forms
    report out.jfr
    assert_forms
    java "-agentpath:$BUILD/lib/libprofagent.so=start,nativemem,nofree,file=out.jfr" \
        -cp "$WORKLOADS" OffHeap
    report out.jfr
    assert_between "$(bytes all.txt ';OffHeap\.freeUnsafe;')" 196000000 204000000
    assert_equal "$(jfr summary out.jfr | grep -c 'profiler\.Free')" 0
}

@test "--nofree leaves frees out, and the leak report says so" {
    prof-record --nativemem 0 --nofree -o out.jfr -- "$WORKLOADS/blocks" forms
    run -0 prof-report --leak --tail 0 -f collapsed -o leaks.txt out.jfr
    assert_output --regexp 'no frees.*--nofree'
    assert_equal "$(bytes leaks.txt ';free_forms;.*;valloc ')" 1000000
    report out.jfr
    assert_equal "$(bytes all.txt ';free_forms;')" "$FORMS"
}

@test "a thread that --thread leaves out still frees" {
    prof-record -e nativemem --thread blocks -o out.jfr -- "$WORKLOADS/blocks" mixed
    report out.jfr
    assert_bytes hand_over 20000000 0 6
}

@test "when the recorder stalls, allocations are dropped and their frees are not" {
    run -0 prof-record --nativemem 0 -o out.jfr -- "$WORKLOADS/blocks" stall
    assert_output --regexp '^prof-record: [0-9]+ native allocation samples, [0-9]{6} dropped'
    report out.jfr
    assert_between "$(bytes all.txt ';play_stall;')" 100000 3000000
    assert_equal "$(bytes leaks.txt ';play_stall;')" 0
}

@test "frees that are dropped are counted exactly, and the leak report warns" {
    run -0 prof-record --nativemem 0 -o out.jfr -- "$WORKLOADS/blocks" burst
    assert_output --partial "frees were dropped"
    run -0 prof-report --leak --tail 0 -f collapsed -o leaks.txt out.jfr
    local dropped
    dropped=$(sed -nE 's/.*warning: ([0-9,]+) frees were dropped.*/\1/p' <<<"$output" | tr -d ,)
    assert_equal "$(bytes leaks.txt ';play_burst;')" $((dropped * 16))
}

@test "bad options are refused" {
    run -125 prof-record --nofree -o out.jfr -- true
    assert_output --partial "--nofree needs"
    run -125 prof-record --nativemem 2g -o out.jfr -- true
    assert_output --partial "at most 1g"
    run -125 prof-record --nativemem 10ms -o out.jfr -- true
    assert_output --partial "not a size"
    run -125 prof-record -e nativemem -F 100 -o out.jfr -- true
    assert_output --partial "sampled by bytes"
}

@test "sqlite3's total is valgrind's" {
    require_tool valgrind sqlite3
    cat >work.sql <<'SQL'
create table t(a, b);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
insert into t select i * 7919 % 1000, printf('%0*d', 50 + i % 900, i) from n;
create index by_text on t(b);
select count(*), sum(length(g)) from (select group_concat(upper(b)) as g from t group by a);
SQL
    valgrind --undef-value-errors=no sqlite3 :memory: <work.sql 2>valgrind.txt
    local truth
    truth=$(sed -nE 's/.* frees, ([0-9,]+) bytes allocated/\1/p' valgrind.txt | tr -d ,)
    prof-record -e nativemem -o out.jfr -- sqlite3 :memory: <work.sql
    report out.jfr
    echo "valgrind $truth, prof $(bytes all.txt)"
    assert_near "$(bytes all.txt)" "$truth" 3
}
