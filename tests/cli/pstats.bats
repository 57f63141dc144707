#!/usr/bin/env bats
# cProfile's files, checked by Python's pstats module.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    python3 -m cProfile -o calls.pstats "$ROOT/tests/workloads/python/calls.py"
}

@test "each function's self time is what pstats finds" {
    prof-report -q --strict -f json --top 0 calls.pstats >ours.json
    python3 - <<'END'
import collections, json, os, pstats

expected = collections.Counter()
for (file, _, name), entry in pstats.Stats("calls.pstats").stats.items():
    expected[name if file == "~" else f"{name} ({os.path.basename(file)})"] += entry[2] * 1e9
ours = {function["name"]: function["self"] for function in json.load(open("ours.json"))["functions"]}
assert len(expected) > 20
for name, nanoseconds in expected.items():
    assert abs(ours.get(name, 0) - nanoseconds) < 50, (name, ours.get(name), nanoseconds)
END
}

@test "direct callers are exact, and recursion reaches the root" {
    run -0 prof-report -q -f collapsed --samples calls.pstats
    top='<built-in method builtins.exec>;<module> (calls.py)'
    assert_line "$top;light (calls.py);work (calls.py) 10"
    assert_line "$top;heavy (calls.py);work (calls.py) 30"
    assert_line "$top;even (calls.py);odd (calls.py) 50"
    assert_line "$top;even (calls.py);odd (calls.py);even (calls.py) 50"
    refute_output --partial '[incomplete]'
}

@test "time above the caller is split in proportion, and the user is told" {
    python3 - <<'END'
import marshal

top, one, two, middle, leaf = (("p.py", 1, name) for name in "top one two middle leaf".split())
marshal.dump({
    top: (1, 1, 0.0, 4.0, {}),
    one: (1, 1, 0.0, 1.0, {top: (1, 1, 0.0, 1.0)}),
    two: (1, 1, 0.0, 3.0, {top: (1, 1, 0.0, 3.0)}),
    middle: (2, 2, 0.0, 4.0, {one: (1, 1, 0.0, 1.0), two: (1, 1, 0.0, 3.0)}),
    leaf: (2**40, 2**40, 4.0, 4.0, {middle: (2**40, 2**40, 4.0, 4.0)}),
}, open("made.pstats", "wb"), 2)
END
    run -0 prof-report -f collapsed made.pstats
    assert_line --partial 'estimated'
    assert_line 'top (p.py);one (p.py);middle (p.py);leaf (p.py) 1000000000'
    assert_line 'top (p.py);two (p.py);middle (p.py);leaf (p.py) 3000000000'
}

@test "a slow import does not become the caller of the main program" {
    printf 'import time\ntime.sleep(0.1)\n' >slow_module.py
    printf 'import slow_module\ndef work(): pass\nwork()\n' >app.py
    python3 -B -m cProfile -o app.pstats app.py
    run -0 prof-report -q -f collapsed --samples -I '^work' app.pstats
    assert_output '<built-in method builtins.exec>;<module> (app.py);work (app.py) 1'
}

@test "a cut file gives the functions before the cut, and a warning" {
    head -c 3000 calls.pstats >cut.pstats
    run -0 prof-report -f collapsed cut.pstats
    assert_line --regexp 'warning: cut.pstats: .* offset [0-9]+'
    assert_line --regexp '\.py\) [0-9]+$'
    run -2 prof-report --strict cut.pstats
}

@test "a file with a code object is refused with the remedy" {
    python3 -m profile -o slow.pstats "$ROOT/tests/workloads/python/calls.py"
    run -2 prof-report slow.pstats
    assert_output --partial 'python -m cProfile'
}
