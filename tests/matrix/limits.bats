#!/usr/bin/env bats
# An input at each stated limit is read, and one past it is refused, in bounded memory and time.

load ../cli/helpers
load ../cli/limits

@test "the depth of a stack" {
    assert_limit collapsed_depth 1000000 300 'limit of 1000000 frames'
    assert_limit script_depth 1000000 300 'limit of 1000000 frames'
    assert_limit pprof_depth 1000000 300 'limit of 1000000 frames'
}

@test "the deepest stack goes through every format and tool" {
    sized collapsed_depth 1000000
    mv input deep
    for format in jfr html pprof perf-script; do
        capped 500 prof-report -f "$format" -o input deep
        assert_read 500
    done
    for format in text tree traces svg json dot asprof otlp; do
        capped 500 prof-report -f "$format" -o output deep
        assert [ -s output ]
    done
    capped 500 prof-diff -o output.html -o output.json deep deep
    assert_equal "$(jq -c '.total | [.before, .after]' output.json)" '[1,1]'
}

@test "a line of text" {
    assert_limit collapsed_line $((64 * MIB)) 1000 'limit of 64 MiB'
}

@test "the expansion of compressed input" {
    for kind in text_expansion perf_expansion; do
        sized "$kind" $((256 * MIB))
        assert_read 100
        sized "$kind" $((257 * MIB))
        assert_refused 100 'limit of 1000 times'
    done
}

@test "a JFR chunk, its metadata and its classes" {
    assert_limit jfr_chunk $((4 * GIB - 1)) 4300 'limit of 4 GiB'
    assert_limit jfr_metadata $((16 * MIB)) 200 'limit of 16 MiB'
    assert_limit jfr_classes 100000 300 '100000 classes'
}

@test "the events, tables and mappings of perf.data" {
    assert_limit perf_events 16384 100 'limit of 16384'
    assert_limit perf_table $((256 * MIB)) 700 'limit of 256 MiB'
    assert_limit perf_mappings 131072 100 'limit of 131072'
    assert_limit perf_all_mappings $((16 * MIB)) 2000 'limit of 16777216'
}

@test "the formats that are held in memory, from a pipe too" {
    sized pprof_bytes $((2 * GIB - 1))
    # In a virtual machine, the kernel alone can take ten seconds to give us 2 GiB.
    CPU_SECONDS=60 assert_read 4300
    sized pstats_bytes $((256 * MIB))
    run -0 capped 700 prof-report -q -f collapsed input
    assert_line 'f0 (a.py) 1'
    run -2 capped 700 prof-report < <(cat input /dev/zero)
    assert_output --partial 'limit of 256 MiB for pstats'
}

@test "the windows of --slice" {
    echo 'lock 0 10001 main blocked a;get Lock' | "$BUILD/generators/events_to_jfr" 11 >wait.jfr
    run -2 capped 100 prof-report --slice 1us -f collapsed wait.jfr
    assert_output --partial 'more than 10000000 windows'
    echo 'cpu 10000 0 main running a' | "$BUILD/generators/events_to_jfr" 11 >late.jfr
    run -0 capped 100 prof-report --slice 5ns -f collapsed late.jfr
    assert_output --regexp '^\[t=10\.0*\];a 1$'
    run -2 capped 100 prof-report --slice 4ns -f collapsed late.jfr
    assert_output --partial 'more than 2147483647 windows'
}

# letters LETTER COUNT
letters() {
    printf "%$2s" '' | tr ' ' "$1"
}

# longest LETTER FILE: the length of its longest run there.
longest() {
    grep -oE "$1+" "$2" | wc -L
}

@test "a recording keeps a method's name, a thread's and a tag up to their limits" {
    for excess in 0 1; do
        method=$(letters m $((4096 + excess)))
        cat >Names.java <<END
public class Names {
    static void $method() {
        for (long end = System.nanoTime() + 300000000L; System.nanoTime() < end;) { }
    }
    public static void main(String[] arguments) {
        new Thread(() -> {
            try (prof.Span span = prof.Span.begin("$(letters g $((512 + excess)))")) { $method(); }
        }, "$(letters w $((160 + excess)))").start();
    }
}
END
        javac -cp "$BUILD/lib/prof.jar" Names.java
        prof-record -q -F 1000 -o names.jfr -- java -cp "$BUILD/lib/prof.jar:." Names
        prof-report --strict -q --threads -o stacks.collapsed names.jfr
        prof-report --strict -q -e span -o spans.collapsed names.jfr
        assert_equal "$(longest m stacks.collapsed)" 4096
        assert_equal "$(longest w stacks.collapsed)" 160
        assert_equal "$(longest g spans.collapsed)" 512
    done
}

# trace_methods THOUSANDS: calls so many different methods once, and prints how many were counted.
trace_methods() {
    local class patterns=()
    for ((class = 0; class < $1; class++)); do
        patterns+=(--trace "Many$class.one*")
        echo "class Many$class { static void all() {"
        seq -f 'one%g();' 1000
        echo '}'
        seq -f 'static void one%g() {}' 1000
        echo '}'
    done >Many.java
    echo "class Many { public static void main(String[] words) { $(seq -f 'Many%g.all();' 0 $(($1 - 1))) } }" >>Many.java
    javac Many.java
    prof-record "${patterns[@]}" -o many.jfr -- java Many 2>said
    prof-report -q -e trace --top 0 -f json many.jfr | jq '[.calls[].rows[].calls] | add'
}

@test "16,000 methods are counted, and a process with more says so" {
    run -0 trace_methods 16
    assert_output 16000
    refute grep 'not counted' said
    run -0 trace_methods 17
    ((output >= 16000 && output < 17000))
    grep 'over 16,000 different methods' said
}
