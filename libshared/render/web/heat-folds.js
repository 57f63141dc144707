/**
 * Long gaps are drawn short. Two recordings of a minute, a day apart, would otherwise be slivers.
 * The page's times are those of the drawing; only the clock unfolds them.
 */

import { countBelow, intersect, lengthOf } from "prof/heat-range.js";

/** @typedef {import("prof/heat-range.js").Range} Range */

/** Gaps that are folded keep this much together, as a part of the recorded time. */
const ROOM_FOR_GAPS = 1 / 8;

export class Folds {
    /** @type {number[]} Where each fold ends, in real time. */
    #realEnds = [];
    /** @type {number[]} The same in the page's time. */
    #ends = [];
    /** The time that is left out before the first fold, and up to the end of each. */
    #omitted = [0];

    /**
     * @param {Range[]} parts What was recorded, in real time.
     * @param {number} step A fold leaves out a multiple of it, so that cells stay in line.
     */
    constructor(parts, step) {
        const gaps = gapsBetween(parts);
        const sum = (/** @type {Range[]} */ ranges) =>
            ranges.reduce((total, range) => total + lengthOf(range), 0);
        if (sum(gaps) <= sum(parts)) {
            return;
        }
        const kept = Math.max((sum(parts) * ROOM_FOR_GAPS) / gaps.length, 2 * step);
        let omitted = 0;
        for (const gap of gaps.filter((each) => lengthOf(each) >= kept + step)) {
            const end = gap.to - kept / 2;
            omitted += Math.floor((lengthOf(gap) - kept) / step) * step;
            this.#realEnds.push(end);
            this.#ends.push(end - omitted);
            this.#omitted.push(omitted);
        }
    }

    /** @param {number} realTime Of something that was recorded. */
    fold(realTime) {
        return realTime - this.#omitted[countBelow(this.#realEnds, realTime)];
    }

    /** @param {number} time */
    unfold(time) {
        return time + this.#omitted[countBelow(this.#ends, time)];
    }

    /**
     * Cuts a range into pieces in which time runs evenly.
     * @param {Range} range
     */
    split(range) {
        const starts = [-Infinity, ...this.#ends.map((end) => end + 1)];
        return starts
            .map((from, index) => intersect(range, { from, to: this.#ends[index] ?? Infinity }))
            .filter((piece) => lengthOf(piece) > 0);
    }
}

/** @param {Range[]} parts In order. */
export function gapsBetween(parts) {
    return parts.slice(1).map(({ from }, index) => ({ from: parts[index].to, to: from }));
}
