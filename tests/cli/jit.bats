#!/usr/bin/env bats
# Code that is generated as a program runs. NODE names the Node.js to test, if not `node`.

load helpers
load recording
load targets

assert_split() {
    assert_percent "$1" ';sixty \(split\.js\)' 56 64 ';(sixty|thirty|ten) '
    assert_percent "$1" ';thirty \(split\.js\)' 26 34 ';(sixty|thirty|ten) '
    assert_percent "$1" ';ten \(split\.js\)' 7 13 ';(sixty|thirty|ten) '
    assert_percent "$1" ';(sixty|thirty|ten) ' 95 100 ';spin '
}

@test "node's functions have their names with no flag, and nothing is left behind" {
    # shellcheck disable=SC2016 # for the inner shell
    prof-record -F 4000 -f collapsed -o node.txt -- sh -c 'echo $$ >pid; exec "$0" "$1" 0.8' \
        "${NODE:-node}" "$ROOT/tests/workloads/node/split.js" >node.out 2>node.err
    assert_split node.txt
    assert_percent node.txt '^_start;' 99 100 ';spin '
    assert_equal "$(<node.out)" ready
    assert_equal "$(grep -vc '^prof-record: ' node.err)" 0
    [[ ! -e /tmp/perf-$(<pid).map ]]
    assert_equal "$(echo *)" 'node.err node.out node.txt pid'
}

@test "a running node that writes its own map is named by it, and keeps it" {
    require_perf_events
    start_target "${NODE:-node}" --perf-basic-prof --interpreted-frames-native-stack \
        "$ROOT/tests/workloads/node/split.js" 600
    prof-attach start -F 4000 "$target"
    await_work "$target" 100
    prof-attach stop -f collapsed -o node.txt "$target"
    rm "/tmp/perf-$target.map"
    assert_split node.txt
}

@test "jitdump is read as it grows, and names what was at an address at the time" {
    prof-record -F 2000 -f collapsed -o jit.txt -- "$WORKLOADS/jit_dumper" 1
    assert_percent jit.txt ';main;run_as;first_loop' 25 52
    assert_percent jit.txt ';main;run_as;second_loop' 45 75
}

has_mapped() {
    grep -qs "$1" "/tmp/perf-$target.map"
}

@test "--perf-map lets plain perf name a running JVM's methods" {
    require_perf_events
    for jdk in $(jdk_homes); do
        "$jdk/bin/java" -cp "$WORKLOADS" Split 600 3>&- &
        target=$!
        started+=("$target")
        wait_until has_used "$target" 30
        prof-attach start -F 1 --perf-map "$target"
        wait_until has_mapped ' Interpreter$'
        wait_until has_mapped 'LWorkload;::spin'
        perf record -q -N -e cpu-clock:u -F 2000 -o perf.data -p "$target" -- sleep 0.3
        prof-attach stop -o /dev/null "$target"
        kill -KILL "$target"
        perf script -F sym,ip >symbols.txt
        mv "/tmp/perf-$target.map" map.txt
        (($(grep -cE ' L(Workload|Split)[^;]*;::' symbols.txt) * 2 > $(wc -l <symbols.txt)))
    done
}

@test "--perf-map leaves no two lines for one address, though code is replaced" {
    # shellcheck disable=SC2016 # for the inner shell
    prof-record --perf-map -o /dev/null -- sh -c 'echo $$ >pid; exec java -XX:ReservedCodeCacheSize=3m \
        -XX:TieredStopAtLevel=1 -Xbatch -cp "$0" ClassChurn 1' "$WORKLOADS"
    mv "/tmp/perf-$(<pid).map" map.txt
    python3 - <<'END'
ranges = sorted([int(word, 16) for word in line.split()[:2]] for line in open("map.txt"))
assert len(ranges) > 300
assert all(start + size <= after for (start, size), (after, _) in zip(ranges, ranges[1:]))
END
}

@test "node's own logging flags stand, also after an option that takes a value" {
    prof-record -q -o /dev/null -- "${NODE:-node}" --require fs --prof -e 1
    grep -q '^code-creation,' isolate-*.log
}

@test "node accepts its code cache once it is told to list no code" {
    script='const vm = require("vm"), fs = require("fs")'
    "${NODE:-node}" --no-perf-basic-prof -e "$script
        fs.writeFileSync('cache', new vm.Script('1').createCachedData())"
    run -0 prof-record -q -o /dev/null -- "${NODE:-node}" --no-perf-basic-prof -p "$script
        new vm.Script('1', {cachedData: fs.readFileSync('cache')}).cachedDataRejected"
    assert_output false
}
