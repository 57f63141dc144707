# Shared by the tests of prof-record, which begin with `load helpers` and `load recording`.

WORKLOADS=$BUILD/workloads
CLOCKS=(cpu ctimer itimer)
WAITS=wall,offcpu,sched,lock,nativelock
export WORKLOADS CLOCKS WAITS

# samples FILE [REGEX]: the samples in the collapsed stacks that match.
samples() {
    PATTERN=${2:-} awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }' "$1"
}

# percent FILE REGEX [AMONG]: their share of all, or of the stacks that match AMONG.
percent() {
    PATTERN=$2 AMONG=${3:-} awk '
        $0 ~ ENVIRON["AMONG"] { all += $NF; if ($0 ~ ENVIRON["PATTERN"]) part += $NF }
        END { print all ? 100 * part / all : "no samples" }' "$1"
}

# assert_percent FILE REGEX LOW HIGH [AMONG]
assert_percent() {
    echo "share of /$2/ among /${5:-}/"
    assert_between "$(percent "$1" "$2" "${5:-}")" "$3" "$4"
}

# has_samples RECORDING COUNT
has_samples() {
    [[ -f $1 ]] && (($(prof-report -q -f collapsed "$1" | samples -) >= $2))
}

cpu_hundredths() {
    awk '{ sub(/.*\) /, ""); print $12 + $13 }' "/proc/$1/stat"
}

# has_used PID HUNDREDTHS: of a second of CPU time.
has_used() {
    (($(cpu_hundredths "$1") >= $2))
}

# await_work PID HUNDREDTHS: until it has used that much more CPU time.
await_work() {
    wait_until has_used "$1" $(($(cpu_hundredths "$1") + $2))
}

require_perf_events() {
    prof-record -o /dev/null -- true 2>&1 | grep -q '(cpu)' || skip "perf events are forbidden"
}

require_kernel_frames() {
    require_perf_events
    if prof-record -o /dev/null -- true 2>&1 | grep -q 'its frames need' ||
        grep -m 1 ' _text$' /proc/kallsyms | grep -q '^00000000'; then
        skip "kernel frames are forbidden"
    fi
}

jdk_version() {
    "$1/bin/javac" -version 2>&1 | sed -nE 's/^javac (1\.)?([0-9]+).*/\2/p'
}

# jdks_from OLDEST [NEWEST]: the homes of those releases, among the JDKs to test.
jdks_from() {
    local jdk version
    for jdk in $(jdk_homes); do
        version=$(jdk_version "$jdk")
        # A home that does not work stays in the list, so that its test fails.
        version=${version:-$1}
        ((version < $1 || version > ${2:-version})) || echo "$jdk"
    done
}

# require_jdk OLDEST [NEWEST]
require_jdk() {
    [[ -n $(jdks_from "$@") ]] || skip "needs a JDK from $1${2:+ to $2} in JDKS"
}

# record_java JDK [JVM_OPTION...] WORKLOAD SECONDS: gives java.jfr, java.txt by thread, and java.out.
record_java() {
    echo "recording $*"
    prof-record -F "${RATE:-2000}" -o java.jfr -- "$1/bin/java" -Djava.library.path="$WORKLOADS" \
        -cp "$WORKLOADS:." "${@:2}" >java.out
    prof-report --threads -f collapsed -o java.txt java.jfr
}

# assert_whole_stacks PERCENT: of the work in java.txt, less than this is incomplete, and the rest
# begins at the thread's root. The thread's start and end have no Java frames.
assert_whole_stacks() {
    assert_percent java.txt '\[incomplete\]' 0 "$1" '^\[work'
    grep -E '^\[work[^;]*;[^[;][^;]*\.[^;]*;' java.txt >rooted.txt
    assert_percent rooted.txt '^[^;]*;java/lang/Thread\.(run|exit);' 100 100
    assert_percent java.txt ';Workload\.repeat' 95 100 '^\[work'
}

# assert_true_calls JDK: every Java call in java.jfr is one that the bytecode makes.
assert_true_calls() {
    local checked wrong
    prof-report --bci -f collapsed -o calls.txt java.jfr
    tr ';' '\n' <calls.txt | mawk '/@/ && !seen[$0]++' |
        grep -vE 'Lambda|Proxy|Generated|(Down|Up)callStub' | sed 's/\.[^.]*$//' | sort -u >classes.txt
    # A class that was made at run time has no file, and javap fails for it.
    xargs "$1/bin/javap" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -c -p \
        -cp "$WORKLOADS:.:$1/lib/tools.jar" <classes.txt >bytecode.txt 2>/dev/null || true
    mawk -f "$ROOT/tests/cli/calls.awk" bytecode.txt calls.txt | tee verdict.txt
    read -r checked wrong < <(tail -n 1 verdict.txt)
    ((checked > 100))
    # The compilers' own records of inlining are, very rarely, wrong between safepoints.
    ((wrong * 1000 <= checked))
}

# assert_stacks_are_jvmti LEAST: java.jfr has so many of the stacks that CrossCheck printed, and no other.
assert_stacks_are_jvmti() {
    # We leave out zeros, and the hash that JDK 8 adds to the name of a lambda.
    sed -E 's/:0@/@/g; s/@0(;|$)/\1/g; s#/[0-9]+\.#.#g' java.out | sort >expected
    # Ours also has native frames, which have neither a class nor an index.
    prof-report --threads --lines --bci -f collapsed java.jfr | grep ';Java_CrossCheck_probe' |
        sed -E 's/^\[([^ ]*) [^;]*/\1/; s/;Java_CrossCheck_probe.*//' |
        awk -F';' '{ line = $1
                     for (i = 2; i <= NF; i++) if ($i ~ /^[^:]*[A-Z][^:]*\./) line = line ";" $i
                     print line }' | sort -u >actual
    assert_between "$(wc -l <actual)" "$1" 1000
    assert_equal "$(comm -13 expected actual | head -n 3)" ""
}
