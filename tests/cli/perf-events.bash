# Shared by the tests of perf events, native functions and windows. Loaded after recording.

OCCURRENCES=$WORKLOADS/occurrences
export OCCURRENCES LD_LIBRARY_PATH=$WORKLOADS

# require_listed NAME: skips the test unless `prof-attach list` has it, and gives its reason.
require_listed() {
    local row
    row=$(prof-attach list | grep -E "^ *$1 ") || skip "perf events are forbidden"
    [[ $row =~ \ yes\  ]] || skip "$row"
}

# record ARGUMENT...: gives stacks.txt, with the messages in messages.txt.
record() {
    prof-record -o stacks.txt -f collapsed "$@" >program.txt 2>messages.txt ||
        fail "$(cat messages.txt program.txt)"
    cat messages.txt
}

# assert_rounds COUNT LEAF: stacks.txt has the workload's three calls and one, under whole stacks.
assert_rounds() {
    local root='(^|;)(_start|clone3?|__clone3?);.*;run_rounds'
    assert_equal "$(samples stacks.txt "$root;often;$2")" $((3 * $1))
    assert_equal "$(samples stacks.txt "$root;seldom;$2")" "$1"
}

# The workload's loop has no safepoint poll with this collector, on any JDK.
SLOW_TO_STOP=(-XX:+UseSerialGC -XX:-UseCountedLoopSafepoints -XX:-TieredCompilation -Xbatch SlowToStop)
export SLOW_TO_STOP

# assert_slow_thread_is_shown: in stacks.txt, though the other thread uses as much CPU time in all.
assert_slow_thread_is_shown() {
    (($(samples stacks.txt 'SlowToStop.withoutPolls') >= 30))
    assert_percent stacks.txt 'withoutPolls' 85 100 'withoutPolls|withPolls'
}
