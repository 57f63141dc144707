#!/usr/bin/env bats
# The agent with no recorder: -agentpath, and LD_PRELOAD with PROF_COMMAND.

load helpers
load recording

AGENT=$BUILD/lib/libprofagent.so

@test "-agentpath leaves a complete file when the JVM has exited, and prints nothing" {
    local jdk
    for jdk in $(jdk_homes); do
        run -0 "$jdk/bin/java" -agentpath:"$AGENT=start,event=cpu,interval=1ms,file=out.jfr" -cp "$WORKLOADS" Split 1
        assert_output ""
        prof-report --strict -f collapsed -o out.txt out.jfr
        assert_between "$(samples out.txt Workload.repeat)" 940 1060
        assert_percent out.txt 'Split\.sixty' 52 68 Workload.repeat
    done
}

@test "async-profiler's options choose the format, the frames and the name" {
    PLACE=here java -agentpath:"$AGENT=start,collapsed,threads,include=Split.six*,file=%{PLACE}-%p.out" -cp "$WORKLOADS" Split 0.5 &
    local jvm=$!
    wait $jvm
    assert_percent "here-$jvm.out" '^\[work tid=.*Split\.sixty' 100 100
}

@test "without start the agent only loads, and a wrong option stops the JVM with the cause" {
    java -agentpath:"$AGENT" -version
    java -agentpath:"$AGENT=file=out.jfr" -version
    [[ ! -e out.jfr ]]
    run -1 java -agentpath:"$AGENT=start,nonsense" -version
    assert_line --partial "no option 'nonsense'"
    run -1 java -agentpath:"$AGENT=start,file=missing/out.jfr" -version
    assert_line --partial "missing/out.jfr"
}

@test "LD_PRELOAD follows fork and exec into one file, with either variable" {
    local variable
    for variable in PROF_COMMAND ASPROF_COMMAND; do
        run -0 env LD_PRELOAD="$AGENT" $variable=start,interval=1ms,file=$variable.html "$WORKLOADS/fork_exec" 0.6
        assert_output "survived exec"
        prof-report -f collapsed -o out.txt $variable.html
        assert_percent out.txt in_child 28 38
        assert_percent out.txt after_exec 28 38
    done
}

@test "the file is complete even when the program is a container's first process" {
    require_namespaces
    unshare --pid --fork --mount-proc java -agentpath:"$AGENT=start,file=java.html" -cp "$WORKLOADS" Split 0.5
    has_samples java.html 45
    # A shell ends by _exit, and waits for any child that it can see.
    unshare --pid --fork --mount-proc env LD_PRELOAD="$AGENT" PROF_COMMAND=start,file=shell.html \
        sh -c "'$WORKLOADS/inlined' 0.3 & wait"
    has_samples shell.html 25
}

@test "a recording with no file answers stop" {
    java -agentpath:"$AGENT=start,interval=1ms" -cp "$WORKLOADS" Split 60 3>&- &
    local jvm=$! status=0
    wait_until has_used $jvm 60
    prof-attach stop -o out.collapsed $jvm || status=$?
    kill $jvm
    ((status == 0))
    grep -q 'Split\.sixty' out.collapsed
}

@test "flat, traces and tree in the option string are our own reports" {
    for format in flat traces tree; do
        PROF_COMMAND=start,interval=1ms,$format,file=own.html LD_PRELOAD=$BUILD/lib/libprofagent.so \
            "$WORKLOADS/inlined" 0.05
        assert_equal "$(head -c 5 own.html)" 'cpu: '
    done
}
