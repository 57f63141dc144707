/** Times and lengths as people read them: by the clock, or from the start of the recording. */

/** @typedef {import("prof/heat-range.js").Range} Range */

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const TICK_STEPS = [
    ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
    ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
    ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
    ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const NUMBER = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @type {[least: number, size: number, suffix: string][]} */
const SCALES = [
    [3 * DAY, DAY, "d"],
    [2 * HOUR, HOUR, "h"],
    [2 * MINUTE, MINUTE, "min"],
    [SECOND, SECOND, "s"],
];

/** @param {number} length */
export function formatLength(length) {
    const [, size, suffix] = SCALES.find(([least]) => least <= length) ?? [0, 1, "ms"];
    return `${NUMBER.format(length / size)} ${suffix}`;
}

export class Clock {
    /**
     * @param {number | null} epoch The time of the axis's start, if the input has dates.
     * @param {import("prof/heat-folds.js").Folds} folds
     * @param {boolean} isUtc
     */
    constructor(epoch, folds, isUtc) {
        this.folds = folds;
        this.epoch = epoch;
        this.isUtc = isUtc;
    }

    /**
     * What the clock shows at a time, as milliseconds from midnight of 1970-01-01.
     * @param {number} time
     */
    reading(time) {
        return (this.epoch ?? 0) + this.folds.unfold(time) + this.#zoneOffset(time);
    }

    /**
     * How long a range really was, with all of the gaps in it.
     * @param {Range} range
     */
    length({ from, to }) {
        return formatLength(this.folds.unfold(to) - this.folds.unfold(from));
    }

    /** @param {number} time */
    zone(time) {
        const offset = this.#zoneOffset(time);
        const sign = offset < 0 ? "−" : "+";
        return offset === 0 ? "UTC" : `UTC${sign}${isoText(Math.abs(offset)).slice(11, 16)}`;
    }

    /** @param {number} time */
    date(time) {
        return isoText(this.reading(time)).slice(0, 10);
    }

    /**
     * @param {number} time
     * @param {number} precision Finer parts are left out.
     */
    time(time, precision = 1) {
        if (this.epoch === null) {
            return `${(this.reading(time) / SECOND).toFixed(precision < SECOND ? 3 : 0)} s`;
        }
        const end = precision < SECOND ? 23 : precision < MINUTE ? 19 : 16;
        return isoText(this.reading(time)).slice(11, end);
    }

    /** @param {Range} range */
    range({ from, to }) {
        const isRound = [from, to].every((time) => this.reading(time) % SECOND === 0);
        const precision = isRound ? SECOND : 1;
        const hasDates = this.epoch !== null && this.date(from) !== this.date(to);
        const text = (/** @type {number} */ time) =>
            (hasDates ? `${this.date(time)} ` : "") + this.time(time, precision);
        return `${text(from)} – ${text(to)}`;
    }

    /**
     * Round times for an axis.
     * @param {Range} range
     * @param {number} leastStep
     */
    ticks(range, leastStep) {
        const step = this.#tickStep(leastStep);
        return this.folds.split(range).flatMap((piece) => this.#ticksIn(piece, step));
    }

    /**
     * @param {Range} range
     * @param {number} step
     */
    #ticksIn({ from, to }, step) {
        const first = from - this.reading(from) + Math.ceil(this.reading(from) / step) * step;
        const ticks = [];
        for (let time = Math.round(first); time < to; time += step) {
            const isDate = this.epoch !== null && (step >= DAY || this.reading(time) % DAY === 0);
            ticks.push({ time, label: isDate ? this.date(time) : this.time(time, step) });
        }
        return ticks;
    }

    /** @param {number} least */
    #tickStep(least) {
        if (this.epoch === null) {
            const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
            return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
        }
        return TICK_STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
    }

    /** @param {number} time */
    #zoneOffset(time) {
        if (this.epoch === null || this.isUtc) {
            return 0;
        }
        return -new Date(this.epoch + this.folds.unfold(time)).getTimezoneOffset() * MINUTE;
    }
}

/** @param {number} reading */
function isoText(reading) {
    return new Date(Math.round(reading)).toISOString();
}
