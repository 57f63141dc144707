#!/usr/bin/env bats
# What the agent asks of libc, and the versions of its hooks. tests/matrix/glibc.bats runs it on 2.17.

load helpers
load recording

AGENT=$BUILD/lib/libprofagent.so

# Prints "SYMBOL@VERSION LIBRARY" for each symbol without which the agent would not load.
imports() {
    {
        readelf -W --version-info "$AGENT"
        readelf -W --dyn-syms "$AGENT"
    } | awk '$4 == "File:" { file = $5 }
             $2 == "Name:" { library["(" $NF ")"] = file }
             $7 == "UND" && $5 == "GLOBAL" { print $8, library[$9] }' | LC_ALL=C sort -u
}

# exports LIBRARY: prints "SYMBOL VERSION ADDRESS" for each function.
exports() {
    readelf -W --dyn-syms "$1" |
        awk '$4 == "FUNC" && $7 != "UND" { split($8, part, /@+/); print part[1], part[2] "-", $2 }'
}

@test "the agent imports only what glibc 2.17 has; see the head of agent-imports.txt" {
    imports >found
    assert_between "$(wc -l <found)" 50 500
    assert_equal "$(grep -vxFf "$ROOT/tests/cli/agent-imports.txt" found)" ''
    assert_equal "$({ echo 2.17 && grep -oP 'GLIBC_\K\S+' found; } | sort -V | tail -n 1)" 2.17
    assert_equal "$(objdump -p "$AGENT" | awk '$1 == "NEEDED" { print $2 }' | sort | xargs)" \
        "ld-linux-x86-64.so.2 libc.so.6 libdl.so.2 libpthread.so.0"
}

@test "where libc has different code for the versions of a function, each has its own hook" {
    exports "$AGENT" | cut -d ' ' -f 1,2 >hooks
    exports "$(cc -print-file-name=libc.so.6)" >functions
    cut -d ' ' -f 1,3 functions | sort -u | cut -d ' ' -f 1 | uniq -d >differing
    cut -d ' ' -f 1 hooks | grep -xFf differing >hooked
    awk 'NR == FNR { hooked[$1]; next } $1 in hooked { print $1, $2 }' hooked functions >needed
    assert_equal "$(grep -vxFf hooks needed)" ''
}

@test "posix_spawn gives a plain script to the shell only for a program that was built for that" {
    echo 'exit 3' >script
    chmod +x script
    cc -D_GNU_SOURCE -DAS_BEFORE_2_15 -o old "$ROOT/tests/workloads/native/versioned_calls.c"
    run -0 --separate-stderr prof-record -o out.jfr -- ./old spawn ./script
    assert_output $'error 0, status 3\nerror 0, status 3'
    run -0 --separate-stderr prof-record -o out.jfr -- "$WORKLOADS/versioned_calls" spawn ./script
    assert_output $'error 8, status 0\nerror 8, status 0'
}

@test "the functions that are listed as hot exist, and are linked together" {
    local name
    while read -r name; do
        grep -rqE "^[_a-z].*[ *]$name\(" "$ROOT"/libshared/{agent,hotspot,sys,unwind,wire} ||
            fail "no function is called $name"
    done < <(grep '^[a-z]' "$ROOT/libshared/agent/hot_functions.txt")
    assert_between "$(objdump -t "$AGENT" | grep -c ' F \.text\.hot')" 30 150
}
