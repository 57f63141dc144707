/**
 * Prints collapsed stacks whose tree has a given number of nodes, shaped like a large Java
 * program's: deep, with a few wide branches and many narrow ones. The output is always the same.
 *
 * usage: node large-profile.js NODES
 */

import { once } from "node:events";

const METHOD_COUNT = 20000;
const SUFFIXES = ["_[j]", "_[j]", "_[i]", "_[i]", "_[1]", "_[0]"];
const LONGEST_CHAIN = 12;
/** Nearer 0, the first callee takes more of its caller, and stacks grow deeper. */
const LOPSIDEDNESS = 0.2;

let seed = 1;

/** The Park-Miller generator, since Math.random takes no seed. */
function randomBelow(limit) {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
}

function frameName(method) {
    const suffix = SUFFIXES[method % SUFFIXES.length];
    return `app/p${method % 40}/Part${method % 2000}.m${method}${suffix}`;
}

/** Yields the lines for `size` nodes below `path`. */
function* linesBelow(path, size) {
    if (size === 0 || randomBelow(4) === 0) {
        yield `${path} ${1 + randomBelow(5)}\n`;
    }
    // Each callee has a later method than the one before, so no two merge.
    for (let method = randomBelow(METHOD_COUNT / 2); size > 0; method += 1 + randomBelow(100)) {
        const portion = ((1 + randomBelow(100)) / 100) ** LOPSIDEDNESS;
        const share = size <= LONGEST_CHAIN ? size : Math.ceil(size * portion);
        yield* linesBelow(`${path};${frameName(method)}`, share - 1);
        size -= share;
    }
}

for (const line of linesBelow("java/lang/Thread.run_[0]", Number(process.argv[2]) - 1)) {
    if (!process.stdout.write(line)) {
        await once(process.stdout, "drain");
    }
}
