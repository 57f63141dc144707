# The flame graph page and the SVG as files. tests/browser has what they do in a browser.

load helpers

write_profile() {
    printf '%s\n' 'main;parse 30' 'main;parse;read_[k] 30.5' 'main;render 29' \
        'main;render;tiny 0.5' 'worker;read 10' >profile.txt
}

# svg_query FILE XPATH, in which g, rect and title need no namespace.
svg_query() {
    sed 's/ xmlns="[^"]*"//' "$1" | xmllint --xpath "$2" -
}

svg_frames() {
    svg_query "$1" "//g[@id='frames']/g${2:-}/title/text()"
}

@test "a page reads back as the stacks that it was written from" {
    write_profile
    prof-report -o page.html profile.txt
    run -0 prof-report --strict -f collapsed page.html
    assert_output "$(cat profile.txt)"
}

@test "a page reads back from a pipe, gzipped, with other line ends, or written reversed" {
    write_profile
    prof-report -f html profile.txt | gzip | prof-report -f collapsed | diff - profile.txt
    prof-report -f html profile.txt | sed 's/$/\r/' | prof-report -f collapsed | diff - profile.txt
    prof-report -f html profile.txt | tr '\n' '\r' | prof-report -f collapsed | diff - profile.txt
    prof-report -f html --reverse profile.txt | prof-report -f collapsed | diff - profile.txt
}

@test "a page keeps frame types, large counts, a difference and odd bytes" {
    printf '%s\n' 'A.a_[0];B.b_[1];C.c_[j];D.d_[i];e_[k] 18014398509481984' >types.txt
    prof-report -f html types.txt | prof-report --ann -f collapsed | diff - types.txt

    printf 'a;b 10 30\n' | prof-report -f html | prof-report -o difference.svg
    run -0 svg_frames difference.svg
    assert_line 'b (10 samples before, 30 samples after, +200.00%)'

    printf 'a\0b;\xff\x1b[2J;</script> 1\n' >odd.txt
    prof-report -f collapsed odd.txt >expected
    prof-report -f html odd.txt | prof-report -f collapsed | diff expected -
}

@test "a page merges with other inputs" {
    printf 'a;b 1\n' >one.txt
    prof-report -o one.html one.txt
    run -0 prof-report -f collapsed one.html one.txt one.html
    assert_output 'a;b 3'
}

@test "every event of every public profile reads back from its page" {
    require_corpus
    local file event compared=0
    for file in "$CORPUS"/*/*; do
        prof-report -q -o page.html -o before.collapsed "$file" 2>/dev/null || continue
        prof-report -q --strict -f collapsed page.html | diff -q - before.collapsed ||
            fail "$file differs"
        compared=$((compared + 1))
    done
    assert_between "$compared" 20 1000

    file=$CORPUS/jfr/jdk17-cpu-alloc-park.jfr.gz
    prof-report -o page.html "$file"
    for event in cpu alloc; do
        prof-report -e "$event" --threads --total -f collapsed "$file" >expected
        assert [ -s expected ]
        prof-report -e "$event" --threads --total -f collapsed page.html | diff expected -
    done
}

@test "a cut page gives only stacks that are whole, and says where it ends" {
    seq 3000 | awk '{ print "main;work" $1, $1 * 7919 }' | LC_ALL=C sort >profile.txt
    prof-report -o page.html profile.txt
    local size lost
    size=$(stat -c %s page.html)
    for lost in 100 1001 4002 9003 20000 100000; do
        head -c $((size - lost)) page.html >cut.html
        run -0 prof-report -o "$lost.collapsed" cut.html
        assert_output --partial "cut.html: the page is cut short at offset $((size - lost))"
        run -1 grep -vxFf profile.txt "$lost.collapsed"
        run -2 prof-report --strict cut.html
    done
    assert_between "$(wc -l <1001.collapsed)" 2000 2999
}

@test "a damaged page, a later version and someone else's page are refused" {
    write_profile
    prof-report -o page.html profile.txt
    sed -E '/^H4sI/ { s/^(.{40})A/\1B/; t; s/^(.{40})./\1A/ }' page.html >damaged.html
    run -2 prof-report damaged.html
    assert_output --partial "damaged.html: the page's data is damaged"

    sed 's/data-version="1"/data-version="3"/' page.html >later.html
    run -2 prof-report later.html
    assert_output --partial "not of version 1"

    printf '<!DOCTYPE html>\n<title>Flame graph</title>\n' >other.html
    run -2 prof-report other.html
    assert_output --partial "not a profile"
}

@test "a page whose data is changed at any byte is read or refused" {
    write_profile
    prof-report -o page.html profile.txt
    grep ^H4sI page.html | base64 -d | gunzip >data
    local at status
    for ((at = 0; at < $(stat -c %s data); at++)); do
        cp data changed
        printf '\x7f' | dd of=changed bs=1 seek="$at" conv=notrunc status=none
        status=0
        { head -n 5 page.html && grep data-version page.html && gzip <changed | base64; } |
            prof-report -q -f collapsed >/dev/null 2>>errors || status=$?
        ((status == 0 || status == 2)) || fail "status $status with byte $at changed"
    done
    assert grep -q "the page's data is malformed" errors
}

@test "a page whose data expands past the limit is refused" {
    echo 'a 1' | prof-report -f html | sed '/data-version/q' >large.html
    head -c 257M /dev/zero | gzip -1 | base64 >>large.html
    run -2 prof-report large.html
    assert_output --partial "larger than the limit of 256 MiB"
}

@test "a page of version 1 stays readable" {
    run -0 prof-report --strict --ann -f collapsed "$BATS_TEST_DIRNAME/flame-version-1.html"
    assert_output "$(printf '%s\n' 'main;App.run_[j] 3' 'main;App.run_[j];read_[k] 1.5')"
}

@test "the same input gives the same page and SVG, alone or beside other outputs" {
    write_profile
    prof-report --minwidth 1 --reverse -o one.html -o one.svg -o one.collapsed profile.txt
    prof-report --minwidth 1 --reverse -f html profile.txt | cmp - one.html
    prof-report --minwidth 1 --reverse -f svg profile.txt | cmp - one.svg
    prof-report --reverse -f collapsed profile.txt | cmp - one.collapsed
}

@test "the SVG has each frame, with its share" {
    write_profile
    prof-report -o graph.svg profile.txt
    run -0 svg_frames graph.svg
    assert_output - <<'END'
all (100 samples, 100.00%)
main (90 samples, 90.00%)
parse (60.5 samples, 60.50%)
read (30.5 samples, 30.50%)
render (29.5 samples, 29.50%)
tiny (0.5 samples, 0.50%)
worker (10 samples, 10.00%)
read (10 samples, 10.00%)
END
    run -0 svg_frames graph.svg "[@class='kernel']"
    assert_output 'read (30.5 samples, 30.50%)'
}

@test "the SVG obeys --title, --highlight, --minwidth, --inverted and --reverse" {
    write_profile
    prof-report -o graph.svg --title 'a <b> & c' --highlight '^rea' --minwidth 1 profile.txt
    assert_equal "$(svg_query graph.svg 'string(/svg/title)')" 'a <b> & c'
    assert_equal "$(svg_frames graph.svg "[contains(@class, 'match')]" | cut -c 1-4 | xargs)" \
        'read read'
    assert_equal "$(svg_frames graph.svg | wc -l)" 7

    local root_y="string(//g[@id='frames']/g[1]/rect/@y)"
    assert_between "$(svg_query graph.svg "$root_y")" 1 1000
    prof-report -o icicle.svg --inverted profile.txt
    assert_equal "$(svg_query icicle.svg "$root_y")" 0
    prof-report -o reversed.svg --reverse profile.txt
    assert_equal "$(svg_query reversed.svg "$root_y")" 0
    assert_equal "$(svg_frames reversed.svg | sed -n 2p)" 'parse (30 samples, 30.00%)'
}

@test "the SVG of a difference is red where it grew, and keeps what vanished" {
    printf '%s\n' 'a;gone 20 0' 'a;grew 10 30' 'a;level 5 5' | prof-report -o graph.svg
    run -0 svg_frames graph.svg "[@class='more']"
    assert_output 'grew (10 samples before, 30 samples after, +200.00%)'
    run -0 svg_frames graph.svg "[@class='less']"
    assert_output 'gone (20 samples before, 0 samples after, -100.00%)'
}

@test "the SVG is well-formed for any name, for no samples and for 20,000 frames" {
    printf 'a\0b;\xff\x1b;\xef\xbf\xbe;]]><!--&"%s 1\n' "$(printf 'é%.0s' {1..300})" |
        prof-report -f svg --title $'\x01<' | xmllint --noout -
    printf 'a 0\n' | prof-report -q -f svg | xmllint --noout -
    printf 'a 1\n' | prof-report -q -f svg -I b | xmllint --noout -
    echo "$(seq -s ';' -f 'f%g' 20000) 1" | prof-report -o deep.svg
    assert_equal "$(svg_query deep.svg "count(//g[@id='frames']/g)")" 20001
}
