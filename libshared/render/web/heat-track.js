/**
 * One event over time. Cells hold its amounts, and slices the stacks. A slice is one cell, unless
 * the page had to be made smaller. Empty ones are not stored, so a gap of a year costs nothing.
 */

import { countBelow } from "prof/heat-range.js";

/** @typedef {import("prof/heat-range.js").Range} Range */

/**
 * @typedef {object} Slices
 * @property {number} length Of one, in time.
 * @property {number[]} origins Slices count from each of these: one for each recorded part.
 * @property {Float64Array} starts
 * @property {Int32Array} firstRow By slice, and one more for the end.
 * @property {Int32Array} stack By row.
 * @property {Float64Array} amount By row.
 */

/**
 * @typedef {object} TrackHeading
 * @property {string} name
 * @property {string} color One of heat-palette.css.
 * @property {import("prof/format.js").Unit} unit
 * @property {string} noun What a count counts, or "".
 * @property {(count: number) => number} round
 * @property {number} quantum What one sample adds; 0 for an event that is measured exactly.
 */

/** Amounts at points in time, summed over any range in logarithmic time. */
export class Series {
    /**
     * @param {Float64Array} starts
     * @param {Float64Array} amounts
     */
    constructor(starts, amounts) {
        this.starts = starts;
        this.before = new Float64Array(amounts.length + 1);
        amounts.forEach((amount, cell) => (this.before[cell + 1] = this.before[cell] + amount));
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    sum(from, to) {
        const { before, starts } = this;
        return before[countBelow(starts, to)] - before[countBelow(starts, from)];
    }
}

export class Track {
    /** @type {{holdsMatch: Uint8Array, series: Series} | null} */
    #searched = null;

    /**
     * @param {TrackHeading} heading
     * @param {Series} cells
     * @param {Slices} slices
     */
    constructor(heading, cells, slices) {
        this.heading = heading;
        this.cells = cells;
        this.slices = slices;
    }

    /**
     * The range whose stacks can be shown for one that the user picks.
     * @param {Range} range
     */
    widen({ from, to }) {
        return { from: this.#sliceAt(from).from, to: this.#sliceAt(Math.max(to - 0.5, from)).to };
    }

    /**
     * Returns each stack's own amount in the ranges.
     * @param {Range[]} ranges Of whole slices.
     * @param {number} stackCount
     */
    weigh(ranges, stackCount) {
        const { starts, firstRow, stack, amount } = this.slices;
        const weights = new Float64Array(stackCount);
        for (const { from, to } of ranges) {
            const end = firstRow[countBelow(starts, to)];
            for (let row = firstRow[countBelow(starts, from)]; row < end; row++) {
                weights[stack[row]] += amount[row];
            }
        }
        return weights;
    }

    /**
     * The part of each cell that has a matching frame. The cells of a slice get its share alike.
     * @param {Uint8Array} holdsMatch By stack.
     */
    matching(holdsMatch) {
        if (this.#searched?.holdsMatch !== holdsMatch) {
            this.#searched = { holdsMatch, series: this.#findMatching(holdsMatch) };
        }
        return this.#searched.series;
    }

    /** @param {number} time */
    #sliceAt(time) {
        const { origins, length } = this.slices;
        const part = Math.max(countBelow(origins, Math.floor(time) + 1) - 1, 0);
        const from = origins[part] + Math.floor((time - origins[part]) / length) * length;
        return { from, to: Math.min(from + length, origins[part + 1] ?? Infinity) };
    }

    /** @param {Uint8Array} holdsMatch */
    #findMatching(holdsMatch) {
        const { starts, before } = this.cells;
        const amounts = new Float64Array(starts.length);
        let cell = 0;
        this.slices.starts.forEach((start, slice) => {
            const share = this.#matchingShare(slice, holdsMatch);
            const end = this.slices.starts[slice + 1] ?? Infinity;
            for (; starts[cell] < Math.min(end, start + this.slices.length); cell++) {
                amounts[cell] = share * (before[cell + 1] - before[cell]);
            }
        });
        return new Series(starts, amounts);
    }

    /**
     * @param {number} slice
     * @param {Uint8Array} holdsMatch
     */
    #matchingShare(slice, holdsMatch) {
        const { firstRow, stack, amount } = this.slices;
        let all = 0;
        let matched = 0;
        for (let row = firstRow[slice]; row < firstRow[slice + 1]; row++) {
            all += amount[row];
            matched += holdsMatch[stack[row]] * amount[row];
        }
        return all > 0 ? matched / all : 0;
    }
}
