#!/usr/bin/env bats
# pprof and OTLP, checked by `go tool pprof`, protoc and the published schemas.

load helpers

SCHEMA=/usr/share/gocode/src/github.com/google/pprof/proto

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export GOCACHE=$BATS_FILE_TMPDIR/cache
    go build -o profiles "$ROOT/tests/workloads/go/profiles.go"
    ./profiles
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/*.pb.gz .
    printf '%s\n' 'a/B.run_[j];a/B.helper_[i];read;vfs_read_[k] 3' $'main;bad\xff 2' >profile
}

# go_stacks FILE TYPE: the type's values as `go tool pprof` finds them, as collapsed text. It
# leaves out samples that have no stack.
go_stacks() {
    go tool pprof -symbolize=none -raw "$1" | awk -v type="$2" '
        /^Samples:/ { getline; for (i = 1; i <= NF; i++) if (index($i, type "/") == 1) column = i }
        /^Locations/ { in_locations = 1; next }
        /^Mappings/ { in_locations = 0 }
        in_locations { sub(/ M=[0-9]+/, ""); sub(/ [^ ]*:[0-9]+(:[0-9]+)? s=.*/, "") }
        in_locations && $1 ~ /:$/ { id = $1 + 0; sub(/.*: 0x[0-9a-f]+ /, ""); name[id] = $0; next }
        in_locations { sub(/^ +/, ""); name[id] = $0 ";" name[id] }
        /^[ 0-9]+:[ 0-9]+$/ && $column + 0 > 0 { value[substr($0, index($0, ":") + 1)] += $column }
        END {
            for (locations in value) {
                stack = ""
                for (i = split(locations, ids, " "); i > 0; i--)
                    stack = stack name[ids[i]] (i > 1 ? ";" : "")
                sum[stack] += value[locations]
            }
            delete sum["[no stack]"]
            for (stack in sum)
                printf "%s %.0f\n", stack, sum[stack]
        }' | LC_ALL=C sort
}

total() {
    prof-report -q -f json "$@" | jq .total
}

# encode: from protobuf's text form to pprof. Location and function N have the Nth of the names.
encode() {
    local id=0 name
    {
        for name in "" "$@"; do
            echo "string_table: '$name'"
            ((id == 0)) || echo "function { id: $id name: $id }
                                 location { id: $id line { function_id: $id } }"
            id=$((id + 1))
        done
        cat
    } | protoc -I "$SCHEMA" --encode perftools.profiles.Profile profile.proto
}

require_schema() {
    [[ -d $SCHEMA ]] || skip "pprof's schema is not installed"
}

# Prints perf script text of a program that is called from a library, and calls one with no names.
native_sample() {
    printf 'app 7 1.0: 1 cycles:\n'
    printf '\t%s\n' '10 [unknown] (/lib/libz.so.1)' '20 main (/bin/app)' '30 start (/lib/libc.so.6)'
}

@test "Go's profiles give the stacks that go tool pprof finds, for every sample type" {
    for pair in cpu:{samples,cpu} heap:{alloc,inuse}_{objects,space} goroutine:goroutine \
        block:{contentions,delay}; do
        file=${pair%:*}.pb.gz
        go_stacks "$file" "${pair#*:}" >expected
        assert [ -s expected ]
        prof-report --strict -e "${pair#*:}" --total -f collapsed "$file" >ours
        grep -vF '[no stack]' ours | diff - expected
    done
}

@test "each of Go's profiles is shown by its natural amount" {
    assert_equal "$(total cpu.pb.gz)" "$(total -e samples cpu.pb.gz)"
    # The runtime adds a few small objects of its own.
    assert_between "$(total -I main.hoard heap.pb.gz)" $((64 << 20)) $((65 << 20))
    assert_between "$(total --alloc --samples -I main.hoard heap.pb.gz)" 64 100
    assert_equal "$(total -I main.linger goroutine.pb.gz)" 7
    assert_between "$(total --lock -I main.await block.pb.gz)" 10e6 20e9
}

@test "go tool pprof finds the same stacks in what we write" {
    for pair in cpu:{samples,cpu} heap:inuse_space goroutine:goroutine block:{contentions,delay}; do
        prof-report -q -o ours.pb.gz "${pair%:*}.pb.gz"
        go_stacks "${pair%:*}.pb.gz" "${pair#*:}" >expected
        assert [ -s expected ]
        go_stacks ours.pb.gz "${pair#*:}" | diff expected -
    done
}

@test "what we write fits the schema, and reads back with its threads and inlining" {
    require_schema
    prof-report -o ours.pb profile
    run -0 protoc -I "$SCHEMA" --decode perftools.profiles.Profile profile.proto <ours.pb
    assert_line 'string_table: "bad\357\277\275"'
    refute_line --regexp '^ *[0-9]+[: ]'

    recording=$ROOT/tests/recordings/format-1.jfr
    prof-report -f pprof "$recording" | prof-report -q -f collapsed --threads --lines |
        diff - <(prof-report -f collapsed --threads --lines "$recording")
    run -0 prof-report -f collapsed --ann ours.pb
    assert_line 'a/B.run;a/B.helper_[i];read;vfs_read_[k] 3'
}

@test "the frames that a profile asks to hide are dropped as go tool pprof drops them" {
    require_schema
    encode space bytes 'tc_.*|operator new' tc_kept main tc_malloc tc_kept 'operator new(int)' \
        inner not_tc_malloc >hidden.pb <<<'
        sample_type { type: 1 unit: 2 } drop_frames: 3 keep_frames: 4
        sample { location_id: [9, 6, 5] value: 1 } sample { location_id: [9, 7, 5] value: 2 }
        sample { location_id: [8, 5] value: 4 } sample { location_id: [9, 6] value: 8 }
        sample { location_id: [10, 5] value: 16 }'
    run -0 prof-report --strict -f collapsed hidden.pb
    assert_output "$(go_stacks hidden.pb space)"
    assert_line 'main 5'
}

@test "other units of time and size are converted" {
    require_schema
    encode wall milliseconds space kilobytes main >units.pb <<<'
        sample_type { type: 1 unit: 2 } sample_type { type: 3 unit: 4 }
        sample { location_id: 5 value: [3, 2] }'
    run -0 prof-report -f json -e wall units.pb
    assert_equal "$(jq -c '[.total, .unit]' <<<"$output")" '[3000000,"nanoseconds"]'
    run -0 prof-report -f json -e space units.pb
    assert_equal "$(jq -c '[.total, .unit]' <<<"$output")" '[2048,"bytes"]'
}

@test "profiles that cat has joined are refused" {
    cat cpu.pb.gz cpu.pb.gz >joined.pb.gz
    run -2 prof-report joined.pb.gz
    assert_output --partial 'holds several pprof profiles'
}

@test "go tool pprof finds the main program, and which mappings have lines" {
    native_sample | prof-report -o native.pb
    run -0 go tool pprof -symbolize=none -top native.pb
    assert_line 'File: app'
    prof-report -q -o ours.pb cpu.pb.gz
    run -0 go tool pprof -symbolize=none -raw ours.pb
    assert_line --regexp '/profiles .*\[FN\]\[FL\]\[LN\]'
}

@test "a cut profile gives a warning with the offset" {
    gunzip heap.pb.gz
    size=$(wc -c <heap.pb)
    for length in 100 $((size / 2)) $((size - 1)); do
        head -c "$length" heap.pb >cut.pb
        run -0 prof-report cut.pb
        assert_output --regexp 'warning: cut.pb: .* offset [0-9]+'
        run -2 prof-report --strict cut.pb
    done
}

@test "legacy profiles are refused by name" {
    python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("5Q", 0, 3, 0, 1, 0))' >cpu
    run -2 prof-report cpu
    assert_output --partial 'legacy gperftools CPU profile'
    printf 'goroutine profile: total 4\n1 @ 0x42 0x43\n' >text
    run -2 prof-report text
    assert_output --partial 'legacy text goroutine profile'
}

@test "text that happens to start as a protobuf is still text" {
    printf '\n\nHP 1\n2 2\n"a" 3\n' >text
    assert_equal "$(total text)" 6
}

@test "OTLP fits the published schema" {
    [[ -n ${OTLP_PYTHON:-} ]] || skip "OTLP_PYTHON does not name a Python with opentelemetry-proto"
    oracle=("$OTLP_PYTHON" "$ROOT/tests/oracles/otlp_stacks.py")
    prof-report -o ours.otlp profile
    run -0 "${oracle[@]}" <ours.otlp
    assert_line --index 0 'samples count'
    assert_line 'a/B.run;a/B.helper;read;vfs_read 3'
    assert_line $'main;bad\xef\xbf\xbd 2'

    printf '%s\n' 'a/B.run_[j] 1' 'a/B.run_[0] 2' $'bad\xfe 4' $'bad\xff 8' >twins
    prof-report -o twins.otlp twins
    run -0 "${oracle[@]}" <twins.otlp
    assert_line 'a/B.run 3'
    assert_line $'bad\xef\xbf\xbd 12'
    native_sample | prof-report -f otlp | "${oracle[@]}"

    recording=$ROOT/tests/recordings/format-1.jfr
    prof-report -f otlp --total "$recording" | "${oracle[@]}" >found
    assert_equal "$(head -n 1 found)" 'cpu nanoseconds'
    assert_equal "$(grep -oP '\d+(?= thread\.name=.* thread\.id=\d)' found | jq -s add)" \
        "$(total --total "$recording")"
}
