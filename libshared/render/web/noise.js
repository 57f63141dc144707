/**
 * Tells a change from noise, for any part of a comparison that the user picks out. These are the
 * two tests of analyze/compare/statistics.c, with the bars that prof-diff has set.
 */

/**
 * The indexes are those of the stacks' weights, where the columns follow the event's measures.
 * @typedef {object} Side
 * @property {number} quantum What a usual sample adds to the side's mean.
 * @property {number[]} runs
 * @property {number} squares Of the samples' weights.
 */

/** @typedef {ReturnType<typeof readNoise>} Noise */

const LEAST_ROOM = 0.01;

/**
 * @param {import("prof/unpacker.js").Unpacker} data
 * @param {number} rowCount
 * @param {number} measureCount
 */
export function readNoise(data, rowCount, measureCount) {
    /** @type {Float64Array[]} */
    const columns = [];
    const readColumn = () => {
        columns.push(new Float64Array(rowCount).map(() => data.amount()));
        return measureCount + columns.length - 1;
    };
    /** @returns {Side} */
    const readSide = () => ({
        quantum: data.amount(),
        runs: data.list(readColumn),
        squares: readColumn(),
    });
    return {
        subject: data.text(),
        finding: data.text(),
        samplingBar: data.amount(),
        spreadBar: data.amount(),
        wholeOfShares: data.amount(),
        sides: [readSide(), readSide()],
        columns,
    };
}

/**
 * False where the noise is not known, as in two-count text.
 * @param {import("prof/profile.js").Comparison} comparison
 * @param {(index: number) => number} costIn The part's cost in the weights of that index.
 */
export function isWithinNoise({ noise }, costIn) {
    if (!noise) {
        return false;
    }
    const [base, after] = noise.sides.map((side) => measure(side, costIn));
    const spread = varianceOfMean(base, after) + varianceOfMean(after, base);
    if (noise.spreadBar > 0 && (after.mean - base.mean) ** 2 <= noise.spreadBar ** 2 * spread) {
        return true;
    }
    const share = noise.wholeOfShares ? (base.mean + after.mean) / 2 / noise.wholeOfShares : 0;
    const room = Math.max(1 - share, LEAST_ROOM);
    const [baseQuantum, afterQuantum] = [quantum(base, after), quantum(after, base)];
    const counts = [base.mean / baseQuantum / room, after.mean / afterQuantum / room];
    return deviance(counts, baseQuantum / afterQuantum) <= noise.samplingBar ** 2;
}

/**
 * Noisy callees do not hide a frame whose own cost moved.
 * @param {import("prof/profile.js").Comparison} comparison
 * @param {import("prof/tree.js").Tree} tree
 * @param {import("prof/tree.js").TreeNode} node
 */
export function isFrameWithinNoise(comparison, tree, node) {
    const total = (/** @type {number} */ index) => tree.total(node, tree.stacks.measures[index]);
    const self = (/** @type {number} */ index) => tree.self(node, tree.stacks.measures[index]);
    const [change, ownChange] = [total, self].map(
        (costIn) => costIn(comparison.after) - costIn(comparison.before),
    );
    const followsOwnCost = !tree.isReversed && change * ownChange > 0;
    return isWithinNoise(comparison, total) && (!followsOwnCost || isWithinNoise(comparison, self));
}

/**
 * @param {Side} side
 * @param {(index: number) => number} costIn
 */
function measure(side, costIn) {
    const values = side.runs.map(costIn);
    const runs = values.length;
    const sum = values.reduce((total, value) => total + value, 0);
    const mean = sum / runs;
    const scatter = values.reduce((total, value) => total + (value - mean) ** 2, 0);
    return {
        runs,
        mean,
        variance: runs > 1 ? scatter / (runs - 1) : 0,
        sampleSize: sum > 0 ? costIn(side.squares) / sum : 0,
        usualQuantum: side.quantum,
    };
}

/** @typedef {ReturnType<typeof measure>} Measurement */

/**
 * @param {Measurement} side
 * @param {Measurement} other
 */
function varianceOfMean(side, other) {
    return (side.runs > 1 ? side : other).variance / side.runs;
}

/**
 * @param {Measurement} side
 * @param {Measurement} other
 */
function quantum(side, other) {
    return side.sampleSize / side.runs || Math.max(side.usualQuantum, other.sampleSize / side.runs);
}

/**
 * @param {number[]} counts Of samples, before and after.
 * @param {number} odds How many samples after stand for as much as one before.
 */
function deviance([before, after], odds) {
    const expected = (before + after) / (1 + odds);
    const excess = after - expected * odds;
    const grace = Math.sign(excess) * Math.min(0.5, Math.abs(excess));
    const term = (/** @type {number} */ seen, /** @type {number} */ due) =>
        seen > 0 ? 2 * seen * Math.log(seen / due) : 0;
    return term(before + grace, expected) + term(after - grace, expected * odds);
}
