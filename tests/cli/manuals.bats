#!/usr/bin/env bats
# Help, man pages and completions all come from the option tables.

load helpers

@test "the man pages and completions are up to date; if not, run make manuals" {
    require_tool scdoc
    "$ROOT/man/update" .
    diff -r completions "$ROOT/completions"
    for page in man/*.1; do
        # The comments name scdoc's version.
        diff <(grep -v '^\.\\"' "$page") <(grep -v '^\.\\"' "$ROOT/$page")
    done
}

@test "help fits a screen and ends with examples" {
    for folder in "$ROOT"/cmd/prof-*; do
        run -0 "$(basename "$folder")" --help
        assert_between "$(wc -l <<<"$output")" 5 30
        assert_between "$(wc -L <<<"$output")" 1 100
        assert_line 'Examples:'
    done
}

@test "no tool has two options of one name or letter" {
    for folder in "$ROOT"/cmd/prof-*; do
        "$(basename "$folder")" --describe fish | sed "s/ -d '.*//" |
            grep -oE -- ' -[ls] [^ ]+' | sort >options
        assert_equal "$(uniq -d options)" ''
        grep -q -- '-l version' options
    done
}

@test "bash completes options and their values" {
    # shellcheck source=/dev/null
    source "$ROOT/completions/prof-report.bash"
    _prof-report prof-report --cla prof-report
    assert_equal "${COMPREPLY[*]}" --classify
    _prof-report prof-report col -f
    assert_equal "${COMPREPLY[*]}" collapsed
}

@test "fish and zsh accept the completions" {
    require_tool fish zsh
    run fish --no-config -c "source '$ROOT/completions/prof-report.fish'
                             complete -C 'prof-report --format coll'"
    assert_output --regexp '^collapsed'
    for file in "$ROOT"/completions/_*; do
        zsh -n "$file"
    done
}
