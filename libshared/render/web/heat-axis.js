/** The part of the time axis that is in sight, and how the heatmap cuts it into cells. */

import { DAY, HOUR, MINUTE, SECOND } from "prof/heat-clock.js";
import { lengthOf } from "prof/heat-range.js";

/** @typedef {import("prof/heat-range.js").Range} Range */

/**
 * The lengths of a column and of one of its cells, and the fewest pixels for such a column. A
 * column of one second shows a program's rhythms best, so shorter ones must be wide to be chosen.
 */
const LEVELS = [
    [20, 20, 40],
    [100, 20, 36],
    [200, 20, 30],
    [500, 20, 24],
    [SECOND, 20, 4],
    [2 * SECOND, 40, 5],
    [5 * SECOND, 100, 5],
    [10 * SECOND, 200, 5],
    [30 * SECOND, SECOND, 8],
    [MINUTE, SECOND, 4],
    [2 * MINUTE, 2 * SECOND, 5],
    [5 * MINUTE, 5 * SECOND, 5],
    [10 * MINUTE, 10 * SECOND, 5],
    [30 * MINUTE, 30 * SECOND, 5],
    [HOUR, MINUTE, 5],
    [6 * HOUR, 10 * MINUTE, 5],
];
const LEAST_PIXELS_FOR_DAYS = 5;
const CELLS_IN_DAYS = 48;

export class Axis {
    /**
     * @param {Range} sight
     * @param {number} width In pixels.
     */
    constructor(sight, width) {
        this.sight = sight;
        this.width = width;
        this.timePerPixel = lengthOf(sight) / Math.max(width, 1);
    }

    /** @param {number} time */
    x(time) {
        return (time - this.sight.from) / this.timePerPixel;
    }

    /** @param {number} x Beyond an edge, it counts as that edge. */
    time(x) {
        return this.sight.from + Math.min(Math.max(x, 0), this.width - 0.01) * this.timePerPixel;
    }

    /**
     * Where to draw a range, so that even a short one can be seen.
     * @param {Range} range
     * @param {number} leastWidth
     */
    place({ from, to }, leastWidth) {
        const left = Math.max(this.x(from), -leastWidth - 2);
        const width = Math.min(this.x(to), this.width + leastWidth + 2) - left;
        const growth = width < 0 ? 0 : Math.max(leastWidth - width, 0);
        return { left: left - growth / 2, width: Math.max(width, 0) + growth };
    }
}

/** Time runs down a column, and then on to the next. Columns begin at round times. */
export class Grid {
    /**
     * @param {Axis} axis
     * @param {number} finestCell
     * @param {import("prof/heat-clock.js").Clock} clock
     */
    constructor(axis, finestCell, clock) {
        const [column, cell] = levelFor(axis.timePerPixel);
        this.cell = finestCell * Math.max(Math.round(cell / finestCell), 1);
        this.rowCount = Math.max(Math.round(column / this.cell), 1);
        this.column = this.cell * this.rowCount;

        const phase = Math.round((clock.reading(0) % this.column) / finestCell) * finestCell;
        this.start = Math.floor((axis.sight.from + phase) / this.column) * this.column - phase;
        this.columnCount = Math.ceil((axis.sight.to - this.start) / this.column);
    }

    /**
     * @param {number} column
     * @param {number} row
     */
    cellAt(column, row) {
        const from = this.start + column * this.column + row * this.cell;
        return { from, to: from + this.cell };
    }

    /** @param {number} time */
    columnOf(time) {
        return Math.floor((time - this.start) / this.column);
    }
}

/** @param {number} timePerPixel */
function levelFor(timePerPixel) {
    const days = Math.ceil((timePerPixel * LEAST_PIXELS_FOR_DAYS) / DAY) * DAY;
    const level = LEVELS.find(([column, , pixels]) => column / timePerPixel >= pixels);
    return level ?? [days, days / CELLS_IN_DAYS];
}
