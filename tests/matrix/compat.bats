#!/usr/bin/env bats
# The examples of async-profiler's manual, which is docs/ in ASPROF_HOME or beside it, and its jfrconv.
# An example's placeholders are filled in, and it runs for a second whatever its duration.
# shellcheck disable=SC2154 # the helpers and `run` set these

load ../cli/helpers
load ../cli/recording
load ../cli/targets
load ../cli/private
load ../cli/compat

setup() {
    [[ -n ${ASPROF_HOME:-} ]] || skip "ASPROF_HOME is not set"
    cd "$BATS_TEST_TMPDIR" || return
}

manual_home() {
    if [[ -d $ASPROF_HOME/docs ]]; then echo "$ASPROF_HOME"; else echo "$ASPROF_HOME/.."; fi
}

# code_block PAGE REGEX: the blocks of code in a page of the manual that have a match.
code_block() {
    local page
    page=$(manual_home)/docs/$1
    PATTERN=$2 awk '/^```/ { if (inside && block ~ ENVIRON["PATTERN"]) printf "%s", block
                             inside = !inside; block = ""; next }
                    { block = block $0 "\n" }' "$page"
}

require_manual() {
    [[ -d $(manual_home)/docs ]] || skip "ASPROF_HOME has no manual"
}

# manual REGEX: the lines of code, and the quoted code in sentences, that match from their start.
manual() {
    local home
    home=$(manual_home)
    [[ -f $home/docs/ProfilerOptions.md ]] || return 0
    # shellcheck disable=SC2016 # these are Markdown's quotes
    { sed 's/^\$ //' "$home"/README.md "$home"/docs/*.md && grep -oh '`[^`]*`' "$home"/docs/*.md | tr -d '`'; } |
        grep -E "^($1)" | awk '!seen[$0]++'
}

# read_examples REGEX LEAST: sets `examples`.
read_examples() {
    mapfile -t examples < <(manual "$1")
    ((${#examples[@]} > 0)) || skip "ASPROF_HOME has no manual"
    ((${#examples[@]} >= $2)) || fail "only ${#examples[@]} examples were found"
}

# Sets `words`. xargs knows quotes, and runs nothing of the manual's.
split_words() {
    mapfile -t words < <(xargs printf '%s\n' <<<"$1")
}

# value_of FLAG: in `words`.
value_of() {
    printf '%s\n' "${words[@]}" | grep -A 1 -x -e "$1" | sed -n 2p
}

# Where Primes has the event that an example asks for.
place_of_event() {
    case $1 in
    *--nativelock*) ;;
    *'-e lock'*) echo Primes.book ;;
    *nativemem*) echo Primes.leak ;;
    *'-e wall'*) echo Primes.book ;;
    *) echo Primes.count ;;
    esac
}

# assert_profile FILE EXAMPLE: it has the format that the example asks for, and Primes's stacks.
assert_profile() {
    case $2 in
    *.html*)
        assert_page "$1"
        stacks_of "$1"
        ;;
    *.jfr*)
        assert_recording "$1"
        stacks_of "$1" --strict
        ;;
    *collapsed*) stacks_of "$1" --strict ;;
    *)
        assert_equal "$(head -n 1 "$1")" '--- Execution profile ---'
        cp "$1" stacks.txt
        ;;
    esac
    local place
    place=$(place_of_event "$2")
    [[ -z $place ]] || grep -qF "$place" stacks.txt || fail "no $place in: $(head stacks.txt)"
}

has_recorded_a_second() {
    [[ $(privately asprof status "$jvm") =~ 'running for '[1-9] ]]
}

# Runs `words`, and ends the recording as a user would. Standard output goes to stdout.txt.
record_for_a_second() {
    if [[ ${words[*]} =~ ' start '|--loop ]]; then
        privately "${words[@]}"
        wait_until has_recorded_a_second
        privately asprof stop "$jvm" >stdout.txt
    elif [[ ${words[*]} == *' -d '* ]]; then
        privately "${words[@]}" >stdout.txt
    else
        privately "${words[@]}" >stdout.txt 3>&- &
        local recorder=$!
        wait_until has_recorded_a_second
        kill -INT "$(pgrep -P "$(pgrep -P "$recorder")")"
        wait "$recorder"
    fi
}

fill_in() {
    local clerk
    clerk=$(privately ps -L -o tid=,comm= -p "$jvm" | awk '$2 == "clerk-1" { print $1 }')
    sed -E "s/ (8983|<pid>|<PID>|\.\.\.)$/ $jvm/; s/ (Computey|<YourApp>)$/ Primes/
            /( $jvm| Primes)$/!s/$/ $jvm/
            s/-d 30/-d 1/; s/--nativemem N/--nativemem 1k/; s/,134 /,$clerk /
            s/--target-cpu 3/--target-cpu 0/" <<<"$1"
}

has_counters() {
    prof-attach list | grep -q '^cycles  *yes'
}

@test "every example of asprof gives its format, in its place, with the program's stacks" {
    read_examples 'asprof (-|start|stop)' 30
    start_private_primes
    # It fails if a compiler thread ends meanwhile.
    wait_until privately taskset -apc 0 "$jvm" >/dev/null
    local example file
    for example in "${examples[@]}"; do
        split_words "$(fill_in "$example")"
        echo "${words[*]}"
        # These end each `start`.
        [[ $example != 'asprof stop '* ]] || continue
        if [[ $example == *cycles* ]] && ! has_counters; then
            run -200 privately "${words[@]}"
            assert_output --partial cycles
            continue
        fi
        record_for_a_second
        file=$(value_of -f)
        file=${file:-stdout.txt}
        # shellcheck disable=SC2016 # for the inner shell
        privately bash -c 'mv $1 result' move "${file/\%t/????????-??????}"
        assert_profile result "$example"
    done
}

@test "every event that the manual names is recorded, or refused if this machine lacks it" {
    read_examples '-e [^<-][^<]*$' 25
    start_private_primes
    local example
    for example in "${examples[@]}" '-e JVM_StartThread'; do
        [[ $example != *ClassName* ]] || continue
        split_words "asprof $example -d 0.5 -o collapsed $jvm"
        run --separate-stderr privately "${words[@]}"
        echo "${words[*]}: $status $stderr"
        case ${words[2]} in
        cpu | ctimer | itimer | cpu-clock) assert_output --partial Primes.count ;;
        wall | lock | context-switches) assert_output --partial Primes.book ;;
        java.* | Java_* | JVM_*) assert_output --partial Primes.callLibrary ;;
        page-faults | strcmp) assert_success ;;
        *) ((status == 0)) || [[ $status == 200 && $stderr == *"${words[2]##*:}"* ]] ;;
        esac
    done
}

@test "--fdtransfer gives kernel frames to a JVM that may not sample the kernel" {
    require_root
    require_kernel_frames
    (($(</proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "anybody may sample the kernel"
    make_public_folder
    start_target "${AS_STRANGER[@]}" java -cp "$public" Primes
    asprof -d 1 -i 200us -o collapsed "$target" >own.txt
    assert_equal "$(samples own.txt '_.k.')" 0
    local event
    for event in '' '-e cpu,alloc'; do
        # shellcheck disable=SC2086 # it is two words or none
        asprof -d 1 -i 200us $event --fdtransfer --libpath /opt/libasyncProfiler.so -f lent.jfr "$target"
        jfrconv --cpu lent.jfr lent.collapsed
        assert_percent lent.collapsed Primes.count 30 100
        (($(samples lent.collapsed 'Primes.main.*_.k.') > 0))
    done
}

@test "--sched follows each thread's policy, also in a container" {
    start_private_primes
    local java clerk
    java=$(pgrep -P "$target" -x java)
    clerk=$(ps -L -o tid=,comm= -p "$java" | awk '$2 == "clerk-1" { print $1 }')
    chrt --idle --pid 0 "$clerk"
    asprof -d 0.5 -e wall -t --sched -o collapsed "$java" >stacks.txt
    assert_percent stacks.txt ';.SCHED_IDLE.;' 100 100 '^.clerk-1 .*Primes'
    assert_percent stacks.txt ';.SCHED_OTHER.;' 100 100 '^.clerk-2 .*Primes'
}

@test "the peer's jfrconv tells wall from cpu after nobatch, and gets our totals" {
    java "-agentpath:$BUILD/compat/libasyncProfiler.so=start,event=cpu,wall=10ms,nobatch,mcache,file=single.jfr" \
        "${PRIMES[@]}" 1
    run -0 jfr summary single.jfr
    refute_line --regexp '^ profiler.WallClockSample'
    assert_same_totals single.jfr --cpu
    assert_same_totals single.jfr --wall
}

@test "every example of the agent's string writes its file" {
    read_examples '(java )?-agentpath:|LD_PRELOAD=.*ASPROF_COMMAND' 6
    local example options file
    for example in "${examples[@]}"; do
        echo "$example"
        options=$(grep -oE 'start,[^ ]*' <<<"$example")
        file=$(sed -E 's/.*file=//; s/%t/*/' <<<"$options")
        if [[ $example == LD_PRELOAD* ]]; then
            seq 300000 >numbers
            LD_PRELOAD=$BUILD/compat/libasyncProfiler.so ASPROF_COMMAND=$options sort -R -o sorted numbers
            # shellcheck disable=SC2086 # it is a pattern
            stacks_of $file --strict
            (($(samples stacks.txt __libc_start) > 0))
        else
            java "-agentpath:$BUILD/compat/libasyncProfiler.so=$options" "${PRIMES[@]}" 1
            assert_profile "$file" "$example"
        fi
        # shellcheck disable=SC2086
        rm $file
    done
}

# record_primes FILE OPTION...
record_primes() {
    prof-record -q -F 1000 -o "$1" "${@:2}" -- java "${PRIMES[@]}" 1.5 >/dev/null
}

@test "every example of jfrconv writes the file that the peer writes, with the same total" {
    read_examples 'jfrconv (-.* )?[^ ]*\.jfr' 9
    record_primes all.jfr -e cpu --nativemem 0
    local example name file
    for example in "${examples[@]}"; do
        split_words "${example//<profile>/profile}"
        echo "${words[*]}"
        rm -rf ours theirs && mkdir ours theirs
        for name in "${words[@]}"; do
            [[ $name != *.jfr ]] || { ln all.jfr "ours/$name" && ln all.jfr "theirs/$name"; }
        done
        (cd ours && "${words[@]}")
        (cd theirs && "$ASPROF_HOME/bin/jfrconv" "${words[@]:1}")
        assert_equal "$(ls ours)" "$(ls theirs)"
        file=$(basename ours/*.html)
        assert_page "ours/$file"
        [[ ! $example =~ heatmap|--diff ]] || continue

        "$ASPROF_HOME/bin/jfrconv" "theirs/$file" theirs.collapsed
        stacks_of "ours/$file"
        # The two do not quite agree on when a recording ends, and so on where its tail begins.
        assert_near "$(samples stacks.txt Primes)" "$(samples theirs.collapsed Primes)" \
            "$([[ $example == *--leak* ]] && echo 10 || echo 0)"
    done
}

@test "the example of jfr-converter.jar writes its page, also through a link" {
    read_examples 'java -jar jfr-converter.jar' 1
    record_primes foo.jfr
    ln -s "$BUILD/compat/jfr-converter.jar" .
    split_words "${examples[0]}"
    "${words[@]}"
    grep -qF 'Application CPU profile' foo.html
    stacks_of foo.html
    assert_percent stacks.txt Primes.count 20 100
    run -1 java -jar jfr-converter.jar missing.jfr
    assert_output --partial missing.jfr
}

@test "the example of the C API records the program" {
    require_manual
    code_block ProfilingNonJavaApplications.md asprof_execute |
        sed "s|/path/to|$BUILD/compat|; s|// \.\.\. some.*|spin_for(0.3);|" >example.c
    cc -D_GNU_SOURCE -include "$ROOT/tests/workloads/native/workload.h" -I "$BUILD/compat" -o example example.c
    run -0 --separate-stderr ./example
    assert_output $'Starting profiler\nStopping profiler'
    stacks_of profile.jfr --strict
    assert_between "$(samples stacks.txt ';main')" 24 36

    sed 's/event=cpu/nonsense/' example.c >wrong.c
    cc -D_GNU_SOURCE -include "$ROOT/tests/workloads/native/workload.h" -I "$BUILD/compat" -o wrong wrong.c
    run -1 ./wrong
    assert_output --partial "no option 'nonsense'"
}

@test "a program that is linked with the peer keeps it under prof-record" {
    cat >linked.c <<'END'
#include <stdio.h>
#include "asprof.h"
static void print(const char *text, size_t size) { fwrite(text, 1, size, stdout); }
int main(void) { asprof_init(); return asprof_execute("version", print) != NULL; }
END
    cc -I "$BUILD/compat" -o linked linked.c -L "$ASPROF_HOME/lib" -lasyncProfiler -Wl,-rpath,"$ASPROF_HOME/lib"
    run -0 --separate-stderr prof-record -o out.jfr -- ./linked
    assert_output "$(./linked)"
    assert_output --regexp '^4\.'

    cc -I "$BUILD/compat" -shared -fPIC -Dmain=run -o plugin.so linked.c \
        -L "$ASPROF_HOME/lib" -lasyncProfiler -Wl,-rpath,"$ASPROF_HOME/lib"
    cc -o host -x c - <<'END'
#include <dlfcn.h>
int main(void) { int (*run)(void) = dlsym(dlopen("./plugin.so", RTLD_NOW), "run"); return run(); }
END
    run -0 --separate-stderr prof-record -o out.jfr -- ./host
    assert_output "$(./linked)"
}

@test "the examples of the Java API record the program and its span" {
    require_manual
    local page=IntegratingAsyncProfiler.md
    {
        echo 'import one.profiler.AsyncProfiler;'
        code_block $page Span.start | grep '^import'
        echo 'public class Example { static void handleRequest() { Primes.count(60000); }'
        echo 'public static void main(String[] arguments) throws Exception {'
        code_block $page Span.start | grep -v '^import' >span.txt
        code_block $page 'getInstance|execute' | sed 's|/path/to/||; /meaningful work/r span.txt'
        echo '}}'
    } >Example.java
    local path=$BUILD/compat/async-profiler.jar:$WORKLOADS:.
    javac -cp "$path" Example.java
    java -cp "$path" Example
    stacks_of ./[0-9]*.jfr --span 'GET /api/orders'
    assert_percent stacks.txt 'Example.handleRequest' 80 100
}

@test "a program that was compiled with the peer's jar runs with ours, on each JDK" {
    local theirs=$ASPROF_HOME/jar/async-profiler.jar jdk
    [[ -f $theirs ]] || skip "ASPROF_HOME has no jar"
    javac --release 8 -Xlint:-options -cp "$theirs" -d . "$ROOT/tests/workloads/compat/Marked.java"
    for jdk in $(jdk_homes); do
        run -0 --separate-stderr "$jdk/bin/java" -cp "$BUILD/compat/async-profiler.jar:." Marked
        assert_line --index 0 --regexp '^recording for'
        assert_line --index 1 --partial "no option 'nonsense'"
        prof-report -e span -f json marked.jfr >spans.json
        assert_equal "$(jq -r '.calls[0].rows | map("\(.name) \(.calls)") | join(" ")' spans.json)" 'busy 5 past 5'
        assert_equal "$(jq '.calls[0].rows[1].total_ns' spans.json)" 35000000
        stacks_of marked.jfr --span busy
        assert_percent stacks.txt Marked.busy 90 100
    done
}

# assert_same_totals FILE OPTION...: in samples, and in the event's own unit.
assert_same_totals() {
    local total
    for total in '' --total; do
        echo "${*:2} $total"
        jfrconv "${@:2}" $total "$1" ours.collapsed
        "$ASPROF_HOME/bin/jfrconv" "${@:2}" $total "$1" theirs.collapsed
        assert_near "$(samples ours.collapsed)" "$(samples theirs.collapsed)" 0
    done
}

@test "the peer's jfrconv gets our totals for each of Java's events" {
    record_primes all.jfr -e cpu,wall,lock --alloc 16k --live --nativemem 0 --trace Primes.book:1ms
    local event
    for event in cpu wall alloc live lock nativemem trace; do
        assert_same_totals all.jfr "--$event"
    done
    assert_same_totals all.jfr --nativemem --leak --tail 0
    assert_same_totals all.jfr --wall -I 'Primes\.book'
    assert_same_totals all.jfr --wall --latency 5
}

@test "the peer's jfrconv gets our totals for native locks, perf events, methods and spans" {
    prof-record -q -e nativelock -o locks.jfr -- "$WORKLOADS/contended" 0.3 mutex sleep 1000
    assert_same_totals locks.jfr --nativelock

    prof-record -q -e page-faults -o faults.jfr -- java -version
    assert_same_totals faults.jfr

    prof-record -q -e java.util.Properties.getProperty -o callers.jfr -- java "${PRIMES[@]}" 0.3
    assert_same_totals callers.jfr -I 'Primes\.callLibrary'

    prof-record -q -F 1000 -o spans.jfr -- java -cp "$BUILD/lib/prof.jar:$WORKLOADS/api" Requests serve 2
    assert_same_totals spans.jfr --cpu --latency 1
}

@test "our jfrconv gets the peer's totals from the peer's recording" {
    java "-agentpath:$ASPROF_HOME/lib/libasyncProfiler.so=start,event=cpu,interval=1ms,wall=20ms,alloc=16k,lock=0,nativemem,file=peer.jfr" \
        "${PRIMES[@]}" 1.5
    local event
    for event in cpu wall alloc lock nativemem; do
        assert_same_totals peer.jfr "--$event"
    done
    assert_same_totals peer.jfr --wall -s sleeping
}
