# Shared by the command tests, which begin with `load helpers`.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
PATH=$BUILD/bin:$PATH
AS_STRANGER=(setpriv --reuid=54321 --regid=54321 --clear-groups)
export ROOT BUILD PATH AS_STRANGER

# Each test starts in an empty directory. A file with its own setup() does this itself.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Skips the test unless CORPUS names the folder of public profiles.
require_corpus() {
    [[ -n ${CORPUS:-} ]] || skip "CORPUS is not set"
}

# require_tool NAME...: skips the test unless all are on PATH.
require_tool() {
    local tool
    for tool in "$@"; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
}

require_root() {
    ((EUID == 0)) || skip "needs root"
}

require_namespaces() {
    require_root
    unshare --mount --pid --net --fork true 2>/dev/null || skip "namespaces are forbidden"
}

require_ptrace() {
    local scope
    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (EUID == 0 && scope < 3))) || skip "ptrace is restricted"
}

# publish_tools FILE...: sets `public` to a new folder, open to all, with the tools and these files.
publish_tools() {
    public=$(mktemp -d /var/tmp/prof-test.XXXXXX)
    cp -r "$BUILD/bin" "$BUILD/lib" "$@" "$public"
    chmod -R a+rwX "$public"
}

# as_stranger COMMAND...: without privileges, in a folder with the tools and some workloads.
as_stranger() {
    local public status=0
    publish_tools "$BUILD"/workloads/{*.class,occurrences,system_calls}
    (cd "$public" && PATH=$public/bin:$PATH "${AS_STRANGER[@]}" "$@") || status=$?
    rm -rf "$public"
    return $status
}

# A sanitizer has an allocator of its own, and needs all the address space.
is_sanitized() {
    grep -q __asan_init "$BUILD/bin/prof-report"
}

# Prints the home of each JDK to test, one a line: those in JDKS, or else that of javac.
jdk_homes() {
    if [[ -n ${JDKS:-} ]]; then
        tr -s ' ' '\n' <<<"$JDKS"
    else
        dirname "$(dirname "$(realpath "$(command -v javac)")")"
    fi
}

# assert_between VALUE LOW HIGH, for numbers that may have fractions.
assert_between() {
    awk -v value="$1" -v low="$2" -v high="$3" \
        'BEGIN { exit !(value ~ /[0-9]/ && value + 0 >= low && value + 0 <= high) }' ||
        fail "expected a number from $2 to $3, got '$1'"
}

# assert_near VALUE TRUTH PERCENT [OF]: within that share of OF, or else of the truth.
assert_near() {
    local whole=${4:-$2}
    ((whole > 0)) || fail "expected an amount to compare '$1' with, got '$whole'"
    assert_between "$1" $((($2 * 100 - whole * $3) / 100)) $((($2 * 100 + whole * $3) / 100))
}

# wait_until COMMAND...: polls for up to a minute.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@" 2>/dev/null; do
        # Under `run`, a failure alone would not end the loop.
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.05
    done
}

# assert_corpus_figures FOLDER: each perf file there has the samples and periods of the manifest.
assert_corpus_figures() {
    local file figures figure files=0
    while IFS=$'\t' read -r file figures; do
        prof-report --strict -q -f json "$CORPUS/$file" >report.json || fail "$file is refused"
        jq -r '"samples=\([.events[].samples] | add)", (.events[] | "samples.\(.name)=\(.samples)")' \
            report.json >found
        jq -r '.events[].name' report.json | while read -r event; do
            prof-report -q -f json -e "$event" "$CORPUS/$file"
        done | jq -rs '"period_sum=\(map(.total) | add)"' >>found
        for figure in ${figures% tool=*}; do
            grep -qxF "$figure" found || fail "$file: no $figure in: $(xargs <found)"
        done
        files=$((files + 1))
    done < <(grep "^$1/" "$CORPUS/MANIFEST.tsv" | cut -f 1,7)
    ((files > 0))
}
