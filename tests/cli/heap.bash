# Shared by the tests of alloc and live. Loaded after helpers, recording and told-jvm.
# shellcheck disable=SC2154 # start_jvm sets `jvm` and `input`

has_said_more() {
    (($(grep -c "^$1" java.out) > $2))
}

# tell_jvm WORD: has it do one round of its work, which ends with a line that begins so.
tell_jvm() {
    local before
    before=$(grep -c "^$1" java.out || true)
    echo >&"$input"
    wait_until has_said_more "$1" "$before"
}

# record_heap JDK 'OPTION...' ARGUMENT...: gives heap.jfr, java.out and record.err.
record_heap() {
    local options
    echo "recording $*"
    read -ra options <<<"$2"
    prof-record "${options[@]}" -o heap.jfr -- "$1/bin/java" -Xmx256m -cp "$WORKLOADS" "${@:3}" \
        >java.out 2>record.err
    cat record.err
}

# assert_true_amounts PERCENT REPORT_OPTION...: each method's bytes and objects in heap.jfr are as
# the workload last printed them.
assert_true_amounts() {
    local method bytes objects
    prof-report -q "${@:2}" -f collapsed -o bytes.txt heap.jfr
    prof-report -q "${@:2}" --objects -f collapsed -o objects.txt heap.jfr
    awk 'NF == 3 { last[$1] = $0 } END { for (method in last) print last[method] }' java.out >truth
    [[ -s truth ]]
    while read -r method bytes objects; do
        echo "$method made $bytes bytes in $objects objects"
        assert_near "$(samples bytes.txt "ing\\.$method;")" "$bytes" "$1"
        assert_near "$(samples objects.txt "ing\\.$method;")" "$objects" "$1"
    done <truth
}

# The leak is found at its true size, and the garbage is in neither view.
assert_true_leak() {
    assert_true_amounts 20 -e live
    assert_percent bytes.txt ';Leaking\.leak;Leaking.Link ' 90 100
    assert_true_amounts 20 --leak
    assert_percent bytes.txt ';Leaking\.leak;Leaking.Link ' 90 100
    # Only what a local variable held during the last collection has survived it.
    assert_percent bytes.txt ';Leaking\.churn' 0 5
}

# Prints a checksum of the JVM's code as it is in memory.
jvm_code_sum() {
    local start end
    IFS='- ' read -r start end _ < <(grep -m 1 'r-xp.*/libjvm\.so' "/proc/$jvm/maps")
    IFS='- ' read -r _ end _ < <(grep 'r-xp.*/libjvm\.so' "/proc/$jvm/maps" | tail -n 1)
    dd if="/proc/$jvm/mem" bs=4096 skip=$((0x$start / 4096)) count=$(((0x$end - 0x$start) / 4096)) \
        status=none | cksum
    ((PIPESTATUS[0] == 0))
}

# compiled_sizes LOG: the bytes of machine code in each of Allocating.confined's compilations.
compiled_sizes() {
    sed -nE "/^<nmethod .*method='Allocating confined /s/.*insts_offset='([0-9]+)' stub_offset='([0-9]+)'.*/\2 \1/p" "$1" |
        awk '{ print $1 - $2 }'
}

# assert_same_code JDK 'OPTION...'
assert_same_code() {
    local logged=(-Xbatch -XX:-TieredCompilation -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation)
    "$1/bin/java" -Xmx256m -cp "$WORKLOADS" "${logged[@]}" -XX:LogFile=alone.log \
        Allocating scalar 20 >alone.out
    record_heap "$1" "$2" "${logged[@]}" -XX:LogFile=recorded.log Allocating scalar 20
    # The last round makes 100,000 objects in the source, and none in the heap.
    assert_between "$(cut -d' ' -f2 java.out)" 0 1000
    grep -q "<eliminate_allocation" recorded.log
    [[ -n $(compiled_sizes alone.log) ]]
    assert_equal "$(compiled_sizes recorded.log)" "$(compiled_sizes alone.log)"
}
