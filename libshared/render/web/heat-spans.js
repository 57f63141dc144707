/** What threads did over time, and the same summed for each pixel of a row. */

import { countBelow } from "prof/heat-range.js";

/**
 * A thread's spans are in order, and do not overlap.
 * @typedef {object} Thread
 * @property {number} index
 * @property {string} name
 * @property {number} tid Or 0.
 * @property {Float64Array} from By span.
 * @property {Float64Array} to
 * @property {Uint8Array} state
 * @property {Int32Array} stack
 */

/** @typedef {{name: string, threads: Thread[]}} Pool */
/** @typedef {{thread: Thread, span: number}} Pick */

/** In the order of their numbers in a page, and from the bottom of a pool's row to its top. */
export const STATES = [
    { color: "running", label: "Running" },
    { color: "ready", label: "Waiting for a CPU" },
    { color: "blocked", label: "Blocked on a lock" },
    { color: "paused", label: "Paused by the JVM" },
    { color: "io", label: "In I/O" },
    { color: "waiting", label: "Waiting" },
    { color: "parked", label: "Parked" },
    { color: "sleeping", label: "Sleeping" },
    { color: "unknown", label: "State unknown" },
];
/** Follows the states, for the time of any state that has a matching frame. */
export const MATCHED = STATES.length;

/**
 * Returns the span that is nearest to a time, or -1 if none is within reach.
 * @param {Thread} thread
 * @param {number} time
 * @param {number} reach
 */
export function spanNear({ from, to }, time, reach) {
    const next = countBelow(from, time);
    const sinceLast = next > 0 ? time - to[next - 1] : Infinity;
    const untilNext = next < from.length ? from[next] - time : Infinity;
    const distance = Math.min(sinceLast, untilNext);
    if (distance > reach || distance === Infinity) {
        return -1;
    }
    return sinceLast < untilNext ? next - 1 : next;
}

/**
 * For each state and pixel, how many of the threads were in that state, on average. The work is
 * the spans in sight plus the pixels, however many threads there are.
 * @param {Thread[]} threads
 * @param {import("prof/heat-axis.js").Axis} axis
 * @param {Uint8Array | null} holdsMatch
 * @returns {(Float64Array | undefined)[]}
 */
export function sumStates(threads, axis, holdsMatch) {
    const { sight, width } = axis;
    /** @type {Float64Array[]} */
    const changes = [];
    for (const { from, to, state, stack } of threads) {
        for (let span = countBelow(to, sight.from); from[span] < sight.to; span++) {
            const layer = holdsMatch?.[stack[span]] ? MATCHED : state[span];
            changes[layer] ??= new Float64Array(Math.ceil(width) + 2);
            addStep(changes[layer], Math.max(axis.x(from[span]), 0), 1);
            addStep(changes[layer], Math.min(axis.x(to[span]), width), -1);
        }
    }
    changes.forEach((counts) => {
        for (let x = 1; x < counts.length; x++) {
            counts[x] += counts[x - 1];
        }
    });
    return changes;
}

/**
 * A step inside a pixel counts there in part, and in full from the next.
 * @param {Float64Array} changes
 * @param {number} x
 * @param {number} size
 */
function addStep(changes, x, size) {
    const pixel = Math.floor(x);
    changes[pixel] += size * (pixel + 1 - x);
    changes[pixel + 1] += size * (x - pixel);
}
