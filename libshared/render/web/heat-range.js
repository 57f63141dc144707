/** Ranges of time. Every time in the heat page is in milliseconds from the start of its axis. */

/** @typedef {{from: number, to: number}} Range Without its end. */

/** @param {Range} range */
export function lengthOf({ from, to }) {
    return to - from;
}

/**
 * @param {Range} one
 * @param {Range} other
 */
export function unite(one, other) {
    return { from: Math.min(one.from, other.from), to: Math.max(one.to, other.to) };
}

/**
 * The result has no length where they do not meet.
 * @param {Range} one
 * @param {Range} other
 */
export function intersect(one, other) {
    const from = Math.max(one.from, other.from);
    return { from, to: Math.max(from, Math.min(one.to, other.to)) };
}

/**
 * @param {Range} range
 * @param {number} distance
 */
export function shift({ from, to }, distance) {
    return { from: from + distance, to: to + distance };
}

/**
 * Moves a range into the bounds, and shortens it only if it cannot fit.
 * @param {Range} range
 * @param {Range} bounds
 */
export function keepInside(range, bounds) {
    const length = Math.min(lengthOf(range), lengthOf(bounds));
    const from = Math.min(Math.max(range.from, bounds.from), bounds.to - length);
    return { from, to: from + length };
}

/**
 * Widens a range to whole steps.
 * @param {Range} range
 * @param {number} step
 */
export function snap({ from, to }, step) {
    const first = Math.floor(from / step);
    return { from: first * step, to: Math.max(Math.ceil(to / step), first + 1) * step };
}

/**
 * For the URL.
 * @param {Range} range
 */
export function encodeRange({ from, to }) {
    return `${Math.floor(from)}-${Math.ceil(to)}`;
}

/**
 * Returns null unless the text is a range that meets the bounds.
 * @param {string} text
 * @param {Range} bounds
 */
export function decodeRange(text, bounds) {
    const [, from, to] = text.match(/^(\d+)-(\d+)$/) ?? [];
    const range = intersect({ from: Number(from), to: Number(to) }, bounds);
    return lengthOf(range) > 0 ? range : null;
}

/**
 * Returns how many of the sorted numbers are below the limit.
 * @param {ArrayLike<number>} sorted
 * @param {number} limit
 */
export function countBelow(sorted, limit) {
    let low = 0;
    let high = sorted.length;
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (sorted[middle] < limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
