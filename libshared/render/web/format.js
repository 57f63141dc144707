/** Quantities as people read them, the same in every locale. */

/** @typedef {"count" | "nanoseconds" | "bytes"} Unit */

const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const ROUNDED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @type {Record<string, [size: number, suffix: string][]>} */
const SCALES = {
    nanoseconds: [
        [1, "ns"],
        [1e3, "µs"],
        [1e6, "ms"],
        [1e9, "s"],
    ],
    bytes: [
        [1, "B"],
        [2 ** 10, "KiB"],
        [2 ** 20, "MiB"],
        [2 ** 30, "GiB"],
        [2 ** 40, "TiB"],
    ],
};

/**
 * @param {number} value
 * @param {Unit} unit
 */
export function formatAmount(value, unit) {
    if (unit === "count") {
        return COUNT.format(value);
    }
    const scales = SCALES[unit];
    const [size, suffix] = scales.filter(([each]) => each <= Math.abs(value)).pop() ?? scales[0];
    const scaled = value / size;
    const number = scaled >= 1000 ? COUNT.format(Math.round(scaled)) : ROUNDED.format(scaled);
    return `${number} ${suffix}`;
}

/**
 * @param {number} count
 * @param {string} noun In the singular.
 */
export function formatCount(count, noun) {
    return `${COUNT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    const percent = whole > 0 ? (100 * part) / whole : 0;
    if (percent > 0 && percent < 0.01) {
        return "<0.01%";
    }
    return `${percent.toFixed(percent > 0 && percent < 1 ? 2 : 1)}%`;
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatChange(before, after) {
    if (before === after) {
        return "no change";
    }
    if (before === 0 || after === 0) {
        return before === 0 ? "new" : "gone";
    }
    return `${after > before ? "+" : "−"}${formatShare(Math.abs(after - before), before)}`;
}
