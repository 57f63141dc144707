#!/usr/bin/env bats
# prof-record's command line, outputs and failures.

load helpers
load recording

assert_one_line_error() {
    assert_equal "${#lines[@]}" 1
    assert_output --partial "$1"
}

@test "the command's exit status is passed on, and a signal's as 128+N" {
    run -7 prof-record -o out.jfr -- sh -c 'exit 7'
    # shellcheck disable=SC2016 # the inner shell expands it
    run -143 prof-record -o out.jfr -- sh -c 'kill -TERM $$'
}

@test "a command that is missing gives 127, one that cannot run 126, and the old file stays" {
    echo precious >out.jfr
    run -127 prof-record -o out.jfr -- no-such-command
    assert_one_line_error "no-such-command: No such file"
    run -126 prof-record -o out.jfr -- ./out.jfr
    assert_one_line_error "Permission denied"
    assert_equal "$(cat ./*)" precious
}

@test "a mistake gives one line and 125, and the command does not run" {
    local arguments
    for arguments in --no-such-option '-o missing/out.jfr' '-e nonsense' '-e no-such-event' '-e cpu,itimer' '-F 0' '-F 1m' \
        '-F 10 -c 100000' '--interval 1ns' '--max-stack 0' '--max-stack 5/9' '--max-stack 1m' '-d 0' \
        '--cstack lbr' '--cstack fp --call-graph dwarf' '-f out.html'; do
        # shellcheck disable=SC2086 # each holds several words
        run -125 prof-record $arguments -- touch ran
        assert_one_line_error "prof-record: "
    done
    [[ ! -e ran ]]
    run -125 prof-record -o out.jfr
    assert_one_line_error "no command"
}

@test "the JDK's jfr counts the samples of the closing line, from a file and from a pipe" {
    require_tool jfr
    prof-record -F 500 -o file.jfr -- "$WORKLOADS/inlined" 1 2>file.err
    prof-record -F 500 -- "$WORKLOADS/inlined" 1 2>pipe.err | cat >pipe.jfr
    local name count
    for name in file pipe; do
        count=$(sed -nE 's/^prof-record: ([0-9]+) samples at [0-9]+ Hz .*0 dropped.*/\1/p' $name.err)
        assert_between "$count" 475 525
        assert_equal "$(jfr summary $name.jfr | awk '$1 == "jdk.ExecutionSample" { print $2 }')" "$count"
        assert_equal "$(jfr print $name.jfr | grep -c '^jdk.ExecutionSample')" "$count"
    done
}

@test "while the profile uses standard output, the command's output goes to standard error" {
    prof-record -- echo hello >out.jfr 2>errors
    grep -qx hello errors
    prof-report -q --strict out.jfr
    assert_equal "$(echo hello | prof-record -q -o out.jfr -- cat)" hello
}

@test "on a terminal the profile goes to prof.jfr" {
    require_tool script
    script -qec "prof-record -- '$WORKLOADS/inlined' 0.1" /dev/null
    has_samples prof.jfr 5
}

@test "a pipe of record, report, grep and report gives a page of the chosen stacks" {
    prof-record -- "$WORKLOADS/fork_exec" 0.6 | prof-report -f collapsed | grep in_child | prof-report -o x.html
    prof-report -f collapsed -o page.txt x.html
    assert_percent page.txt ';main;in_child' 100 100
}

@test "several formats are written from one run, with the same stacks" {
    prof-record -o out.jfr -o out.html -o out.collapsed -- "$WORKLOADS/inlined" 0.3
    has_samples out.jfr 20
    prof-report -f collapsed out.jfr | diff - out.collapsed
    prof-report -f collapsed out.html | diff - out.collapsed
}

@test "without perf events a static program runs, and the user is told why it has no samples" {
    cc -static -o static "$ROOT/tests/workloads/native/inlined.c"
    run -0 prof-record -e ctimer -o out.jfr -- ./static 0.1
    assert_output --partial "statically linked"
    prof-report --strict out.jfr
}

@test "a setuid program runs, and the user is told why it has no samples" {
    require_root
    install -m 4755 -o nobody "$(type -P id)" id
    [[ $(./id -un) == nobody ]] || skip "this file system ignores setuid"
    run -0 prof-record -o out.jfr -- ./id -un
    assert_line nobody
    assert_output --partial "is setuid"
}

@test "CPU time that has no samples is pointed out" {
    run -0 prof-record -F 1000 -o out.jfr -- env -i "$WORKLOADS/inlined" 0.3
    assert_output --regexp '[0-9]+% of the CPU time has no samples'
}

@test "a library that poses as an unknown JVM gets native frames and a message" {
    cat >jvm.c <<'SOURCE'
#include <signal.h>
#include <time.h>
static void on_fault(int number) { (void)number; }
void interpret(void) { signal(SIGSEGV, on_fault); while (clock() < 200000); }
SOURCE
    echo 'void interpret(void); int main(void) { interpret(); }' >java.c
    cc -shared -fPIC -o libjvm.so jvm.c
    cc -o java java.c ./libjvm.so
    run -0 prof-record -o out.collapsed -- ./java
    assert_output --partial "only its native frames"
    assert_percent out.collapsed 'main;interpret' 80 100
}

@test "-d finishes the profile while the command runs on" {
    prof-record -d 300ms -o out.collapsed -- sh -c "'$WORKLOADS/inlined' 0.6; until [ -e out.collapsed ]; do sleep 0.1; done"
    assert_between "$(samples out.collapsed)" 1 35
}

@test "-D leaves out the start" {
    run -0 prof-record -D 1h -o out.collapsed -- "$WORKLOADS/inlined" 0.2
    assert_output --partial "before the delay"
    prof-record -D 100 -o out.collapsed -- sh -c "sleep 0.3; '$WORKLOADS/inlined' 0.3"
    assert_between "$(samples out.collapsed inlined_leaf)" 25 35
}

@test "--no-inherit leaves out children, but not what the command becomes by exec" {
    prof-record --no-inherit -o out.collapsed -- "$WORKLOADS/fork_exec" 0.6
    assert_percent out.collapsed in_child 0 0
    assert_percent out.collapsed after_exec 40 60
}

@test "--thread keeps the matching threads" {
    prof-record --thread 'wor?' --threads -o out.collapsed -- java -cp "$WORKLOADS" Split 0.3
    assert_percent out.collapsed '^\[work tid=' 100 100
}

@test "--stats reports our own cost" {
    run -0 prof-record --stats -o out.jfr -- "$WORKLOADS/inlined" 0.2
    assert_line --regexp 'handler [0-9.]+ us for each of (19|2[0-9]) walks'
}

@test "the tools work from a folder whose name holds a space and a colon" {
    mkdir 'my: tools'
    cp -r "$BUILD/bin" "$BUILD/lib" 'my: tools'
    'my: tools/bin/prof-record' -o out.collapsed -- "$WORKLOADS/fork_exec" 0.3
    assert_percent out.collapsed after_exec 20 45
}
