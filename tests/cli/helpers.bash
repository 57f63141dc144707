# Shared by the command tests, which begin with `load helpers`.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
PATH=$BUILD/bin:$PATH
export ROOT BUILD PATH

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
