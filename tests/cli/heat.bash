# Shared by the tests of prof-heat, which begin with `load helpers` and `load heat`.

# recording SECONDS [REPEATS [START]] <EVENTS >FILE; see tests/generators/events_to_jfr.c.
recording() {
    "$BUILD/generators/events_to_jfr" "$@"
}

# server INCIDENT EVENTS [SEED] >FILE: something happens for 300 ms at 2, 4, 6, 8 and 10 s.
server() {
    python3 -S "$ROOT/tests/generators/server.py" "$@" | recording 11
}

# samples_between FROM_MS TO_MS THREAD STACK: the events of a thread that runs all that time.
samples_between() {
    seq -f "cpu %.0f 0 $3 running $4" "$1" 10 $(($2 - 1))
}

# as_perf_script: turns such events into the text of `perf script`.
as_perf_script() {
    sort -s -k 2,2n | awk '{
        printf "%s 7 %.6f: 10000000 cpu-clock:\n", $4, 1000 + $2 / 1000
        for (i = split($6, frames, ";"); i > 0; i--) printf "\t10 %s (/bin/app)\n", frames[i]
        print "" }'
}
