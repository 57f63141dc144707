# Checks stacks against the bytecode: where one Java frame calls another, the caller's instruction
# must be a call of a method with that name. Prints each wrong call, then "CHECKED WRONG" in samples.
#
# usage: awk -f calls.awk JAVAP_OUTPUT COLLAPSED_WITH_BCI

FNR == NR && /^[a-z].*\{$/ {
    match($0, /(class|interface) [^ <]+/)
    class = substr($0, RSTART, RLENGTH)
    sub(/^[a-z]+ /, "", class)
    constructor = class
    gsub(/\./, "/", class)
}

FNR == NR && /^  [^ ].*(\(|\{\};)/ {
    method = $0
    sub(/\(.*/, "", method)
    sub(/.* /, "", method)
    method = method == constructor ? "<init>" : method == "{};" ? "<clinit>" : method
    known[class "." method] = 1
}

FNR == NR && $2 ~ /^invoke/ {
    site = class "." method "@" ($1 + 0)
    # These are linked to code that the bytecode does not name.
    if ($2 == "invokedynamic" || $NF ~ /^java\/lang\/invoke\/(MethodHandle|VarHandle)\./)
        is_linked[site] = 1
    name = $NF
    sub(/:.*/, "", name)
    sub(/.*\./, "", name)
    gsub(/"/, "", name)
    calls[site, name] = 1
}

FNR == NR { next }

function is_checkable(caller, callee,    name) {
    name = caller
    sub(/@.*/, "", name)
    return name in known && caller ~ /@/ && callee ~ /@/ && !(caller in is_linked) &&
           caller !~ /^java\/lang\/invoke\//
}

{
    samples = $NF
    sub(/ [0-9]+$/, "")
    depth = split($0, frames, ";")
    is_wrong = 0
    for (i = 1; i < depth; i++) {
        if (!is_checkable(frames[i], frames[i + 1]))
            continue
        name = frames[i + 1]
        sub(/@.*/, "", name)
        sub(/.*\./, "", name)
        if (!((frames[i], name) in calls)) {
            print "wrong:", frames[i], "->", frames[i + 1], "then", frames[i + 2], samples
            is_wrong = 1
        }
    }
    checked += samples
    wrong += is_wrong * samples
}

END { print checked + 0, wrong + 0 }
