#!/usr/bin/env bats
# asprof, jfrconv and the agent's option string. tests/matrix/compat.bats compares them with the peer.
# shellcheck disable=SC2154 # the helpers and `run` set these

load helpers
load recording
load targets
load private
load compat

start_jvm() {
    start_target java "${PRIMES[@]}"
}

# thread_id NAME
thread_id() {
    ps -L -o tid=,comm= -p "$target" | awk -v name="$1" '$2 == name { print $1 }'
}

has_files() {
    (($(compgen -G "$1" | wc -l) >= $2))
}

is_inactive() {
    [[ $(asprof status "$target") == 'Profiler is not active' ]]
}

# has_recorded SAMPLES
has_recorded() {
    (($(asprof metrics "$target" | awk '$1 == "samples_total" { print $2 }') >= $1))
}

# has_dumped SAMPLES REGEX
has_dumped() {
    (($(asprof dump -o collapsed "$target" | samples - "$2") >= $1))
}

@test "asprof writes a wall-clock page by thread, also through a link, and keeps a title as text" {
    start_jvm
    ln -s "$BUILD/compat/asprof" linked
    # shellcheck disable=SC2016 # it is to stay text
    run -0 --separate-stderr ./linked -d 1 -e wall -t -i 50ms --title 'a,b $(c)' -f wall-%p.html "$target"
    assert_output ''
    assert_equal "${stderr_lines[0]} ${stderr_lines[-1]}" 'Profiling for 1 seconds Done'
    assert_page "wall-$target.html"
    # shellcheck disable=SC2016
    grep -qF 'a,b $(c)' "wall-$target.html"
    stacks_of "wall-$target.html"
    assert_between "$(samples stacks.txt '^\[clerk-1 tid=.*Primes\.book')" 12 28

    asprof -d 0.3 -e wall -i 10ms -t -o collapsed --filter "$(thread_id clerk-2),1-2" "$target" >stacks.txt
    assert_percent stacks.txt '^\[clerk-2 ' 100 100
}

@test "start, status, dump, stop and resume have async-profiler's words, layout and statuses" {
    start_jvm
    is_inactive
    run -200 asprof stop "$target"
    run -0 asprof start -i 1ms -o collapsed "$target"
    assert_line 'Profiling started'
    run -200 asprof start "$target"
    run -0 asprof status "$target"
    assert_output --regexp '^Profiling is running for [0-9]+ seconds$'
    wait_until has_recorded 100

    run -0 --separate-stderr asprof dump -o traces=1,flat=2 "$target"
    assert_line --index 0 '--- Execution profile ---'
    assert_line --index 2 --regexp '^--- [0-9]+ ns \([0-9]+\.[0-9]{2}%\), [0-9]+ samples$'
    assert_line --index 3 '  [ 0] Primes.count'
    assert_line --index 5 '          ns  percent  samples  top'
    assert_equal "${#lines[@]}" 9
    local nanoseconds count name
    read -r nanoseconds _ count name <<<"${lines[7]}"
    assert_equal "$name $nanoseconds" "Primes.count $((count * 1000000))"

    asprof stop -e cpu -i 1ms -f all.folded "$target"
    is_inactive
    asprof dump -f profile.out "$target"
    grep -qx "Total samples       : $(samples all.folded)" profile.out
    asprof dump -o collapsed -I 'Primes.*' -X '*.count' "$target" >rest.txt
    assert_equal "$(samples rest.txt)" "$(grep -v Primes.count all.folded | samples - '(^|;)Primes\.')"

    asprof resume -i 1ms "$target"
    wait_until has_recorded 10
    asprof stop -o collapsed "$target" >more.txt
    (($(samples more.txt) >= $(samples all.folded) + 10))
}

@test "asprof counts samples unless --total is given, and stop remembers -t and --live" {
    start_jvm
    asprof start -e alloc -i 32k -t "$target"
    wait_until has_dumped 200 makeGarbage
    asprof stop -o collapsed "$target" >counts.txt
    asprof dump -o collapsed --total "$target" >bytes.txt
    assert_percent counts.txt '^\[main tid=.*makeGarbage;byte\[\]' 80 100
    assert_between $(($(samples bytes.txt) / $(samples counts.txt))) 32768 36000

    asprof start --alloc 4k --live "$target"
    wait_until has_dumped 20 hoard
    jcmd "$target" GC.run
    asprof stop -o collapsed "$target" >live.txt
    (($(samples live.txt hoard) > 0))
    assert_percent live.txt hoard 3 100
}

@test "--loop and --timeout return at once, and write their files in the background" {
    start_jvm
    asprof --loop 1s -f profile-%t.jfr "$target"
    wait_until has_files 'profile-????????-??????.jfr' 1
    run -0 asprof stop "$target"
    has_files 'profile-*.jfr' 2
    cat profile-*.jfr | stacks_of -
    (($(samples stacks.txt Primes.count) > 0))

    asprof --timeout 0.2 -o tree -f tree.out "$target"
    wait_until test -s tree.out
    assert_page tree.out
}

@test "an interrupt ends asprof's recording, and the profile is written" {
    start_jvm
    asprof -i 1ms -o flat "$target" >out.txt 2>err.txt 3>&- &
    local recorder=$!
    wait_until has_recorded 20
    kill -INT "$recorder"
    wait "$recorder"
    grep -qx Interrupted err.txt
    grep -q ' Primes.count$' out.txt
}

@test "jfrconv makes its pages and files from a recording of --all" {
    start_private_primes
    privately asprof --all -d 1 -i 1ms --nativemem 0 --alloc 64k -f a.jfr Primes
    privately asprof -d 0.3 -i 1ms -f b.jfr jps
    assert_recording a.jfr

    run -0 jfrconv --alloc a.jfr out.html
    assert_output --regexp '^Converting a.jfr -> out.html # [0-9.]+ s$'
    stacks_of out.html
    assert_percent stacks.txt makeGarbage 80 100
    jfrconv --total --nativemem --leak a.jfr out.html
    stacks_of out.html
    local leaked
    leaked=$(samples stacks.txt Primes.leak)
    ((leaked > 0 && leaked % 4096 == 0))
    jfrconv --lock -I 'Primes\.book' -X book a.jfr out.collapsed
    assert_percent out.collapsed 'Primes\.book_\[.\];Primes.Ledger' 100 100

    jfrconv --diff a.jfr b.jfr diff.html
    prof-diff --samples -o own.html a.jfr b.jfr
    cmp diff.html own.html
    jfrconv --output heatmap a.jfr out.html
    prof-heat --samples -o own.html a.jfr
    cmp out.html own.html

    mkdir folder
    (cd folder && jfrconv ../a.jfr && jfrconv --diff ../a.jfr ../b.jfr)
    jfrconv -o pprof a.jfr b.jfr folder
    jfrconv -o pb.gz a.jfr folder
    assert_equal "$(cd folder && echo *)" 'a.html a.pb.gz a.pprof b.diff.html b.pprof'
    zcat folder/a.pb.gz | cmp - folder/a.pprof
}

@test "a recording without cpu gives other JFR tools its event as execution samples" {
    require_perf_events
    start_jvm
    local event count
    for event in page-faults java.util.Properties.getProperty; do
        asprof -e "$event" -d 0.5 -f event.jfr "$target"
        stacks_of event.jfr --samples -e "$event"
        count=$(samples stacks.txt)
        ((count > 0))
        assert_equal "$(jfr summary event.jfr | awk '$1 == "jdk.ExecutionSample" { print $2 }')" "$count"
        stacks_of event.jfr -e cpu
        assert_equal "$(samples stacks.txt)" 0
    done
}

@test "the JVM's own actions pass through, and a loaded agent takes every action" {
    start_jvm
    run -0 asprof jcmd "$target" VM.flags
    assert_line --index 1 'JVM response code = 0'
    assert_output --partial -XX:+UseSerialGC
    run -255 asprof "$target" load /missing.so true

    local load=(asprof load "$target" "$BUILD/compat/libasyncProfiler.so" true)
    "${load[@]}" start,interval=1ms,loglevel=info,jfropts=mem
    wait_until has_recorded 20
    "${load[@]}" status,file=status.txt
    grep -q '^recording for' status.txt
    "${load[@]}" stop,flat=1,file=flat.txt
    assert_equal "$(awk 'END { print NR, $NF }' flat.txt)" '6 Primes.count'
    run -255 "${load[@]}" dump,log=log.txt,file=missing/out.html
    grep -q missing/out.html log.txt
    assert_undisturbed
}

@test "--grain rounds each stack to a multiple, and keeps the total" {
    {
        echo 'main;hot 1003'
        seq -f 'main;rare;%g 1' 197
    } >in.collapsed
    jfrconv --grain 10 in.collapsed out.collapsed
    assert_equal "$(grep -cv '0$' out.collapsed)" 0
    assert_equal "$(samples out.collapsed hot) $(samples out.collapsed rare)" '1000 200'
    assert_equal "$(wc -l <out.collapsed)" 21
}

@test "what is not supported or not right is refused by name, and nothing is overwritten" {
    run -1 java "-agentpath:$BUILD/lib/libprofagent.so=start,server=8080" -version
    assert_line --partial "option server is not supported: "
    run -1 asprof --nonsense
    assert_output --partial "'--nonsense'"
    run -1 asprof -o threads 0
    run -1 asprof -d
    run -1 asprof -d 1
    assert_line --index 0 --regexp '^Usage: '
    sleep 60 3>&- &
    started+=($!)
    run -1 asprof --filter 9-3 $!
    assert_output --partial "not '9-3'"
    run -1 asprof --all --fdtransfer $!
    assert_output --partial 'fdtransfer is not supported'

    echo 'a;b 1' | tee in.collapsed >kept.jfr
    run -1 jfrconv --grain 5 -o heatmap in.collapsed
    assert_output --partial '--grain is not supported'
    run -1 jfrconv --cpu --alloc in.collapsed
    run -1 jfrconv missing.jfr
    run -1 jfrconv in.collapsed out.txt
    run -1 jfrconv -o html in.collapsed kept.jfr
    run -1 jfrconv -o collapsed --reverse in.collapsed
    assert_equal "$(cat in.collapsed kept.jfr)" $'a;b 1\na;b 1'
}
