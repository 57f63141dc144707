#!/usr/bin/env bats
# Names of native code. Samples are put at addresses that binutils finds, and read back by name.

load helpers
load limits

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR
    cat >app.c <<'SOURCE'
#include <stdio.h>
static inline __attribute__((always_inline)) void inner(void)
{
    __asm__ volatile("cpuid" ::: "eax", "ebx", "ecx", "edx");
}
static inline __attribute__((always_inline)) void middle(void)
{
    inner();
}
static __attribute__((noinline)) void outer(const char *text)
{
    puts(text);
    middle();
}
int main(int count, char **words)
{
    outer(words[count - 1]);
}
SOURCE
}

readonly WHOLE='app;outer;middle;inner 1'
readonly WITH_LINES='app;outer:13;middle:8;inner:4 1'

# address_of BINARY PATTERN [OPTION]: of the first line of the disassembly that matches.
address_of() {
    objdump "${3:--d}" "$1" | awk -v pattern="$2" '$0 ~ pattern { sub(":", "", $1); print $1; exit }'
}

# sample_at BINARY PATTERN [OPTION]: writes app.data.
sample_at() {
    python3 "$BATS_TEST_DIRNAME/perf_data.py" "$1" "$(address_of "$@")" >app.data
}

# assert_stacks EXPECTED [OPTION...]
assert_stacks() {
    run -0 --separate-stderr prof-report -f collapsed "${@:2}" app.data
    assert_output "$1"
}

build_and_split() {
    gcc -O2 -g "$@" -o app app.c
    sample_at app cpuid
    objcopy --only-keep-debug app app.debug
    strip app
}

assert_unnamed() {
    run -0 --separate-stderr prof-report -f collapsed "$@" app.data
    assert_output --regexp '^app;app\+0x[0-9a-f]+ 1$'
}

@test "inlined functions have their names and lines, however the program was built" {
    for flags in -gdwarf-4 -gdwarf-5 -no-pie -static -gz -gz=zlib-gnu -flto -Wl,--build-id=none \
        -Wl,--compress-debug-sections=zstd; do
        gcc -O2 -g "$flags" -o app app.c
        sample_at app cpuid --disassemble=outer
        assert_stacks "$WITH_LINES" --lines
    done
}

@test "a unit that .debug_aranges leaves out, as clang's, is found among others" {
    require_tool clang
    echo 'int other(int x) { return x + 1; }' >other.c
    gcc -O2 -g -c other.c
    clang -O2 -g -o app app.c other.o
    sample_at app cpuid
    assert_stacks "$WITH_LINES" --lines
}

@test "each of hundreds of units has its own lines, in either width of DWARF and beside linked units" {
    local unit flags expected
    # Unit N has its one function on line N.
    for ((unit = 1; unit <= 150; unit++)); do
        printf '#line %d\nint f%d(int x) { return x * %d; }\n' $unit $unit $unit >"unit$unit.c"
    done
    expected=$(seq 150 | awk '{ print "app;f" $1 ":" $1, 1 }' | sort)
    gcc -O2 -g -fPIC -c unit?.c unit???.c
    gcc -O2 -g -gdwarf64 -fPIC -c unit??.c
    for flags in -gdwarf-4 -flto; do
        gcc -O2 -g "$flags" -fPIC -c unit2?.c
        gcc -O2 -g -shared -o app unit*.o
        mapfile -t addresses < <(nm app | awk '$3 ~ /^f[0-9]+$/ { print $1 }')
        python3 "$BATS_TEST_DIRNAME/perf_data.py" "$PWD/app" "${addresses[@]}" >app.data
        assert_equal "$(prof-report --lines -f collapsed app.data | sort)" "$expected"
    done
}

@test "the source file is found from the folder of the build" {
    gcc -O2 -g -o app app.c
    sample_at app cpuid
    cd /
    run -0 prof-report --annotate inner "$BATS_TEST_TMPDIR/app.data"
    assert_output --partial '__asm__ volatile("cpuid"'
}

@test "without symbols, a frame is the module and the start of its function" {
    gcc -O2 -o app app.c
    sample_at app cpuid
    start=$(nm app | awk '$3 == "outer" { sub("^0*", "", $1); print $1 }')
    strip app
    assert_stacks "app;app+0x$start 1"
}

@test "a debug link is followed, and checked by its checksum when there is no build-id" {
    build_and_split -Wl,--build-id=none
    mv app.debug details
    objcopy --add-gnu-debuglink=details app
    sample_at app cpuid
    assert_stacks "$WHOLE"
    echo >>details
    assert_unnamed
}

@test "--symbols takes a debug file or a folder, and finds a file of any name by build-id" {
    build_and_split
    mkdir kept
    mv app.debug kept/anything
    assert_unnamed
    assert_stacks "$WHOLE" --symbols kept/anything
    assert_stacks "$WHOLE" --symbols kept
    rm app
    assert_stacks "$WHOLE" --symbols kept
}

@test "a binary that was rebuilt since names nothing, and the warning says so" {
    gcc -O2 -g -o app app.c
    sample_at app cpuid
    gcc -O1 -g -o app app.c
    run -0 prof-report -f collapsed app.data
    assert_output --partial 'is not the build that was recorded'
    assert_unnamed --symbols app
}

@test "names that dwz moved to a shared file are found" {
    require_tool dwz
    gcc -O2 -g -o app app.c
    cp app twin
    dwz -m shared app twin
    sample_at app cpuid
    assert_stacks "$WITH_LINES" --lines
    rm shared
    mkfifo shared
    assert_stacks 'app;outer 1'
}

@test "MiniDebugInfo names private functions" {
    build_and_split
    strip --strip-debug app.debug
    xz app.debug
    objcopy --add-section .gnu_debugdata=app.debug.xz app
    assert_stacks 'app;outer 1'
}

@test "a PLT stub is named for its target, in each layout" {
    for flags in -Wl,-z,lazy -Wl,-z,now -Wl,-z,ibtplt -no-pie; do
        gcc -O2 "$flags" -o app app.c
        sample_at app '<puts@plt>:'
        assert_stacks 'app;puts@plt 1'
    done
}

@test "of several names for one function, the public one is shown" {
    libc=$(gcc -print-file-name=libc.so.6)
    mapfile -t addresses < <(nm -D "$libc" | awk '$3 ~ /^(free|malloc|read)@@/ { print $1 }')
    python3 "$BATS_TEST_DIRNAME/perf_data.py" "$libc" "${addresses[@]}" >app.data
    # The second run takes libc's DWARF from the cache.
    prof-report -f collapsed --lines app.data >first
    assert_stacks "$(cat first)" --lines
    assert_equal "$(cut -d' ' -f1 first | cut -d';' -f2 | cut -d: -f1 | xargs)" 'free malloc read'
}

# link_many PREFIX: an old library of 30,000 functions, always with the same build-id and size.
link_many() {
    seq 30000 | sed "s/.*/.type $1&, @function; $1&: ret; .size $1&, 1/" >many.s
    echo "bare_label: nop; ret" >>many.s
    gcc -shared -nostdlib -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 -o libmany.so many.s
    touch -d 2020-01-01 libmany.so
}

@test "a large symbol table is cached, for that very file alone and while there is room" {
    link_many old
    mapfile -t addresses < <(nm libmany.so | awk '$3 ~ /^(old1|old23456|bare_label)$/ { print $1 }')
    python3 "$BATS_TEST_DIRNAME/perf_data.py" "$PWD/libmany.so" "${addresses[@]}" >app.data
    local stacks=$'app;bare_label 1\napp;old1 1\napp;old23456 1' entry
    assert_stacks "$stacks"
    entry=$(echo prof/0123456789abcdef*)
    # Only a name that comes from the entry can show this change.
    sed -i s/old23456/odd23456/ "$entry"
    assert_stacks $'app;bare_label 1\napp;odd23456 1\napp;old1 1'

    truncate -s -1000 "$entry"
    assert_stacks "$stacks"
    link_many new
    assert_stacks "${stacks//old/new}"

    rm prof/*
    truncate -s 128M prof/filler
    assert_stacks "${stacks//old/new}"
    assert_equal "$(ls prof)" filler
}

@test "C++ is demangled, private and inlined functions too, and --sig adds the parameters" {
    cat >app.cc <<'SOURCE'
namespace {
struct Probe {
    __attribute__((always_inline)) static void ask() { asm volatile("cpuid" ::: "rbx"); }
};
}
namespace shop {
template <class T> struct Till {
    __attribute__((noinline)) int operator()(T, const char *) const { Probe::ask(); return 0; }
};
}
int main(int count, char **words) { return shop::Till<int>()(count, *words); }
SOURCE
    g++ -O2 -g -o app app.cc
    sample_at app cpuid
    assert_stacks 'app;shop::Till<int>::operator();(anonymous namespace)::Probe::ask 1'
    run -0 prof-report -f collapsed --sig app.data
    assert_output --partial 'operator()(int, char const*) const;'
}

@test "Rust is demangled, a compiler's copy joins its function, and a name bomb stays mangled" {
    bomb=_Z1f1AIiiE
    for part in {0..9} {A..Z}; do
        bomb+=S_IS${part}_S${part}_E
    done
    while read -r symbol expected; do
        printf '.globl main\nmain: ret\n"%s": cpuid\n' "$symbol" >app.s
        gcc -Wl,-z,noexecstack -o app app.s
        python3 "$BATS_TEST_DIRNAME/perf_data.py" app \
            "$(nm app | awk -v symbol="$symbol" '$3 == symbol { print $1 }')" >app.data
        assert_stacks "app;$expected 1"
    done <<NAMES
_ZN4core3fmt5write17h0123456789abcdefE.llvm.123 core::fmt::write
_RNvCs15kBYyAo9fc_7mycrate7example mycrate::example
parse.constprop.0.isra.0.cold parse
_ZN2ns3runEv.part.0 ns::run
version.2 version.2
$bomb $bomb
NAMES
}

@test "a damaged binary never stops the report" {
    gcc -O2 -g -o app app.c
    sample_at app cpuid
    python3 - <<'SCRIPT'
import random
for seed in range(40):
    random.seed(seed)
    data = bytearray(open("app", "rb").read())
    for _ in range(30):
        data[random.randrange(len(data) * 2 // 3, len(data))] = random.randrange(256)
    open(f"damaged-{seed}", "wb").write(data if seed % 5 else data[:9000])
SCRIPT
    for damaged in damaged-*; do
        cp "$damaged" app
        [[ $(prof-report -q -f collapsed app.data) == 'app;'*' 1' ]] || fail "with $damaged"
    done
}

# enlarge SECTION SIZE: in `app`, which grows by a hole to hold it.
enlarge() {
    local table index
    table=$(readelf -h app | awk '/Start of section headers/ { print $5 }')
    index=$(readelf -SW app | sed -nE "s/^ *\[ *([0-9]+)\] $1 .*/\1/p")
    python3 -c "import sys; sys.stdout.buffer.write(($2).to_bytes(8, 'little'))" |
        dd of=app bs=1 seek=$((table + 64 * index + 32)) conv=notrunc status=none
    truncate -s +"$2" app
}

@test "DWARF or a symbol table that is past its limit is passed over unread" {
    gcc -O2 -g -o app app.c
    sample_at app cpuid
    enlarge .debug_info $((4 * GIB + 1))
    run -0 --separate-stderr capped 200 prof-report -f collapsed app.data
    assert_output 'app;outer 1'
    enlarge .symtab $((3 * GIB))
    run -0 --separate-stderr capped 200 prof-report -f collapsed app.data
    assert_output --regexp '^app;app\+0x[0-9a-f]+ 1$'
}
