#!/usr/bin/env bats
# Programs that we did not write.

load helpers
load recording

@test "H2 under a SQL load" {
    [[ -f /usr/share/java/h2.jar ]] || skip "H2 is not installed"
    prof-record -F 1000 --threads -o out.collapsed -- java -cp /usr/share/java/h2.jar org.h2.tools.RunScript \
        -url jdbc:h2:mem:test -script "$ROOT/tests/workloads/orders.sql"
    assert_percent out.collapsed '^[^;]*;org/h2/tools/RunScript\.main;' 85 100 '^\[main '
    assert_percent out.collapsed '\[incomplete\]' 0 1
    grep -q 'org/h2/mvstore/MVMap\.' out.collapsed
}

@test "sqlite3 under the same load" {
    require_tool sqlite3
    prof-record -F 1000 -o out.collapsed -- sqlite3 <"$ROOT/tests/workloads/orders.sql" >profiled
    sqlite3 <"$ROOT/tests/workloads/orders.sql" | diff - profiled
    assert_percent out.collapsed '__libc_start_main.*;sqlite3_step;.*sqlite3VdbeExec' 85 100
}

@test "a JVM behind Maven's shell script" {
    require_tool mvn
    prof-record -F 1000 -o out.collapsed -- mvn --offline --version
    grep -q 'org/codehaus/plexus/classworlds/launcher/Launcher\.main;' out.collapsed
}
