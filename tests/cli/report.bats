#!/usr/bin/env bats
# prof-report's views and transformations, on a profile small enough to work out by eye.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >profile <<'END'
main;parse;lex 500
main;parse;parse;lex 100
main;parse 100
main;emit;write_[k] 250
main;emit;lex 50
END
}

# Runs prof-report, with runs of spaces squeezed in $output.
report() {
    prof-report "$@" >raw
    run awk '{ $1 = $1; print }' raw
}

@test "the table gives self and total, and counts recursion once" {
    report profile
    assert_output - <<'END'
1,000 samples

Self Total Samples Function
65.0% 65.0% 650 lex
25.0% 25.0% 250 write_[k]
10.0% 70.0% 100 parse
0.0% 100.0% 0 main
0.0% 30.0% 0 emit
END
}

@test "the table is ordered and cut as asked" {
    report --children --top 2 profile
    assert_equal "${lines[*]:2}" '0.0% 100.0% 0 main 10.0% 70.0% 100 parse'
    report --sort name --top 1 profile
    assert_line --index 2 '0.0% 30.0% 0 emit'
    report --stdio --no-children --percent-limit 20 profile
    assert_equal "${lines[*]:2}" '65.0% 650 lex 25.0% 250 write_[k]'
}

@test "a long table still shows the callers at which the cost divides" {
    { seq -f 'start;main;noise%g 1' 100 && printf 'start;main;%s;spin %d\n' big 600 small 300; } >long
    report long
    assert_line --index 2 '90.0% 90.0% 900 spin'
    assert_equal "${lines[*]: -3}" '(90 more with --top 0) 0.0% 60.0% 0 big 0.0% 30.0% 0 small'
}

@test "the tree puts the heaviest branch first" {
    run -0 prof-report -f tree --percent-limit 10 profile
    assert_output - <<'END'
1,000 samples

  Total    Self     Samples  Function
 100.0%    0.0%       1,000  main
  70.0%   10.0%         700    parse
  50.0%   50.0%         500      lex
  10.0%    0.0%         100      parse
  10.0%   10.0%         100        lex
  30.0%    0.0%         300    emit
  25.0%   25.0%         250      write_[k]
END
}

@test "traces are whole stacks, innermost frame first" {
    report -f traces --top 1 profile
    assert_equal "${lines[*]:1}" '--- 500 (50.0%) [ 0] lex [ 1] parse [ 2] main'
}

@test "--callers shows who calls a function, as shares of the whole" {
    report --callers '^lex$' -f collapsed profile
    assert_output $'lex;emit;main 50\nlex;parse;main 500\nlex;parse;parse;main 100'
    report --callers parse profile
    assert_equal "${lines[*]:2}" '70.0% 700 parse 70.0% 700 main'
}

@test "-I keeps, -X drops, and --skip and --reverse reshape" {
    report -f collapsed -I emit -I '^nothing' -X write profile
    assert_output 'main;emit;lex 50'
    report -f collapsed -X lex --skip 2 profile
    assert_output $'parse 100\nwrite_[k] 250'
    report -f collapsed -I write --reverse profile
    assert_output 'write_[k];emit;main 250'
}

@test "class names take each style" {
    # shellcheck disable=SC2016
    echo 'a/b/C$$Lambda$7/0x0000000800c0b000.run;a/D$$Lambda+0x7f81/54.get;/usr/x.py 1' >java
    report -f collapsed --norm --dot java
    assert_output "a.b.C\$\$Lambda.run;a.D\$\$Lambda.get;/usr/x.py 1"
    report -f collapsed --simple java
    assert_output --partial "C\$\$Lambda\$7/0x0000000800c0b000.run;D\$\$Lambda+0x7f81/54.get;"
}

@test "--classify blames the collector for its own page faults" {
    cat >jvm <<'END'
thread_native_entry;WorkerThread::run;copy;do_page_fault_[k] 1
thread_native_entry;CompileBroker::compiler_thread_loop;Compile::Optimize 2
JavaMain;Main.main;JVM_Clone;memcpy 4
JavaMain;Main.main;JVM_DoPrivileged;Main.inner 8
JavaMain;Main.main;Java_inflate 16
JavaMain;Main.main;read;vfs_read_[k] 32
END
    run jq -c '.categories | [.GC, .JIT, .VM, .Java, .native, .kernel]' < <(prof-report -f json jvm)
    assert_output '[1,2,4,8,16,32]'
    report --classify jvm
    assert_line --index 2 '[kernel] 50.8% 32'
    assert_line 'GC: 1.6% of the profile.'
}

@test "each reason for doubt comes with its remedy" {
    report - <<<$'[truncated];a 20\n[incomplete];a 30\na;libz.so.1+0x1a2b 50'
    assert_line --regexp '^Few samples: .* 10 points.*longer'
    assert_line --regexp '^20% is in truncated .*--max-stack'
    assert_line --regexp '^30% is in incomplete .*frame pointers'
    assert_line --regexp '^50% is in code without symbols.*--symbols'
}

@test "several files merge, and several outputs are written in one run" {
    gzip --keep profile
    prof-report -i profile profile.gz -o merged.json -o merged.FOLDED
    assert_equal "$(jq -c '[.total, .functions[0], .stacks[0]]' merged.json)" \
        '[2000,{"name":"lex","self":1300,"total":1300},{"value":1000,"frames":["main","parse","lex"]}]'
    grep -qx 'main;parse 200' merged.FOLDED
}

@test "Graphviz reads the call graph" {
    require_tool dot
    prof-report -o graph.dot --top 3 profile
    run jq -r '.objects as $nodes | .edges[] |
               [($nodes[.tail, .head].label | split("\\n")[0]), .label, .style // "direct"] |
               join(" ")' < <(dot -Tjson graph.dot)
    assert_equal "$(sort <<<"$output")" \
        $'main lex  50 dashed\nmain parse  700 direct\nparse lex  600 direct\nparse parse  100 direct'
}

@test "hostile names stay text" {
    printf 'main;</script>"\\\e[31m\0\xff&x 1\n' >hostile
    for format in text tree traces collapsed json dot perf-script; do
        prof-report -q -f "$format" --title $'\e[2J' -o "out.$format" hostile
        iconv -f UTF-8 -t UTF-8 "out.$format" >/dev/null
        assert_equal "$(tr -d '\n\t -~\200-\377' <"out.$format" | wc -c)" 0
    done
    jq -e '.stacks[0].frames[1] == "</script>\"\\\u001b[31m\u0000\ufffd&x"' out.json
    require_tool dot
    dot -Tsvg out.dot | grep -F '&lt;/script&gt;&quot;\\x1b'
}

@test "an empty result is written, and says why" {
    run -0 prof-report --alloc -o empty.json profile
    assert_output --partial "no 'alloc' events; the input holds samples (1,000)"
    assert_equal "$(jq -c '[.total, .stacks]' empty.json)" '[0,[]]'
    run -0 prof-report -X main -f collapsed profile
    assert_output --partial 'nothing is left after -X'
    run -0 prof-report --callers absent -f collapsed profile
    assert_output --partial "matches --callers 'absent'"
    run -0 prof-report -f collapsed </dev/null
    assert_output --partial 'standard input is empty'
}

# refuses MESSAGE ARGUMENT...
refuses() {
    run -2 prof-report "${@:2}"
    assert_output --partial -- "$1"
    refute_output --partial $'\n'
}

@test "a mistake gets one line and status 2" {
    refuses "unknown option '--thred'" --thred profile
    refuses 'did you mean -o out.html' -f out.html profile
    refuses '--top needs a value' profile --top
    refuses 'not a whole number' --top many profile
    refuses 'not a regular expression' -I '(' profile
    refuses 'two events' --cpu --alloc profile
    refuses 'has no times' --from 1s profile
    refuses 'is not a time' --to noon profile
    refuses 'is not one of' --state tired profile
    refuses 'cannot be split, cut, reversed' --reverse -o x.jfr profile
    refuses '--annotate writes text' --annotate lex -f json profile
    refuses 'not compressed' -o x.collapsed.gz profile
    refuses 'cannot open absent' absent
    refuses 'Is a directory' .
    refuses 'cannot write no/such.txt' -o no/such.txt profile
    refuses 'No space left' -o /dev/full profile
    printf 'report:\n  tpo: 3\n' >prof.yaml
    refuses 'prof.yaml:2: tpo' --config prof.yaml profile
}

@test "an option that the format has no use for is pointed out" {
    run -0 prof-report --top 1 -o out.collapsed profile
    assert_output --partial -- '--top has no effect here'
    run -0 prof-report --top 1 -o out.collapsed -o out.txt profile
    assert_output ''
}

@test "a run that fails leaves an existing output, and no other file" {
    mkdir out
    echo precious >out/kept.txt
    run -2 prof-report -o out/kept.txt -o out/new.json profile absent
    assert_equal "$(ls -A out) $(<out/kept.txt)" 'kept.txt precious'
}

@test "a terminal gets no binary format" {
    run -2 script -qec 'prof-report -f jfr profile' /dev/null
    assert_output --partial 'not for a terminal'
}

@test "head ends it quietly" {
    seq -f 'main;f%g 1' 100000 >wide
    run bash -c 'prof-report -f collapsed wide | head -n 1'
    assert_output 'main;f1 1'
    run bash -c "trap '' PIPE; prof-report -f collapsed wide | head -n 1"
    assert_output 'main;f1 1'
}

@test "--follow shows a pipe while it is still open" {
    mkfifo pipe
    prof-report --follow pipe >shown 3>&- &
    follower=$!
    exec {writer}>pipe
    cat profile >&"$writer"
    wait_until grep -qx '1,000 samples' shown
    cat profile >&"$writer"
    wait_until grep -qx '2,000 samples' shown
    exec {writer}>&-
    wait "$follower"
}

@test "--follow shows a file as it grows, until it is stopped" {
    prof-report --follow profile >shown 3>&- &
    follower=$!
    # The follower must be stopped even if a line never comes. The last check finds that.
    wait_until grep -qx '1,000 samples' shown || true
    printf 'main;emit 1' >>profile
    sleep 0.3
    printf '1\n' >>profile
    wait_until grep -qx '1,011 samples' shown || true
    kill -TERM "$follower"
    wait "$follower"
    assert_equal "$(grep 'samples$' shown | uniq)" $'1,000 samples\n1,011 samples'
}
