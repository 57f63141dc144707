/**
 * Writes a day of a busy server as JFR: 2,000 threads, four events, and stacks that change by the
 * hour. The events are random, so they compress badly.
 *
 * usage: node heat-large.js MEGABYTES FILE, where the stacks add 70 MB to those of the events
 */

import { appendFileSync, writeFileSync } from "node:fs";

import { Chunk, moveChunk } from "./heat-jfr.js";

const START = "2025-01-06T00:00:00Z";
const HOUR = 3600000;
/** The day repeats them, which saves minutes of writing. */
const DISTINCT_HOURS = 8;
const BYTES_PER_EVENT = 12;
const STACKS_PER_HOUR = 20000;
const SHARED_DEPTH = 25;
const OWN_DEPTH = 6;
const THREADS = Array.from({ length: 2000 }, (_, index) => `pool-${index % 8}-thread-${index}`);

let seed = 1;

/** Park and Miller's generator, so that every run writes the same file. */
function below(limit) {
    seed = (seed * 48271) % 2147483647;
    return Math.floor((seed / 2147483647) * limit);
}

function newStack() {
    const frame = (number) => `com/example/part${number % 40}/Class${number >> 3}.method${number}`;
    const service = below(50) * SHARED_DEPTH;
    const shared = Array.from({ length: SHARED_DEPTH }, (_, depth) => frame(service + depth));
    return [...shared, ...Array.from({ length: OWN_DEPTH }, () => frame(below(30000)))].join(";");
}

function writeHour(eventCount, stacks) {
    const chunk = new Chunk(START, HOUR);
    for (let count = 0; count < eventCount; count++) {
        const time = (count * HOUR) / eventCount;
        const thread = THREADS[below(THREADS.length)];
        const stack = stacks[below(below(stacks.length) + 1)];
        const kind = below(100);
        if (kind < 80) {
            chunk.cpu(time, thread, stack);
        } else if (kind < 97) {
            chunk.alloc(time, thread, stack, "[B", 1 + below(1000000));
        } else {
            chunk.lock(time, thread, stack, "com/example/Cache", below(20000) / 1000);
        }
    }
    chunk.pause(below(HOUR - 1000), 200 + below(400));
    return chunk.finish();
}

const [megabytes, path] = process.argv.slice(2);
const stacks = Array.from({ length: STACKS_PER_HOUR }, newStack);
const hours = Array.from({ length: DISTINCT_HOURS }, () => {
    const bytes = writeHour((megabytes * 1e6) / 24 / BYTES_PER_EVENT, stacks);
    for (let count = 0; count < STACKS_PER_HOUR / 10; count++) {
        stacks[below(stacks.length)] = newStack();
    }
    return bytes;
});
writeFileSync(path, "");
for (let hour = 0; hour < 24; hour++) {
    appendFileSync(path, moveChunk(hours[hour % DISTINCT_HOURS], Date.parse(START) + hour * HOUR));
}
