/** From ranges of an event to a profile, of the kind that the flame graph page shows. */

import { intersect, lengthOf } from "prof/heat-range.js";

/** @typedef {import("prof/heat-data.js").Recording} Recording */
/** @typedef {import("prof/heat-range.js").Range} Range */
/** @typedef {import("prof/heat-track.js").Track} Track */

/** A smaller change, in standard errors of sampling, is shown as noise. */
const NOISE_BAR = 3;
const [BEFORE, AFTER, BEFORE_SQUARES, AFTER_SQUARES] = [1, 2, 3, 4];
const NO_QUALITY = { samples: 0, whole: 0, incomplete: 0, truncated: 0, stackless: 0, unnamed: 0 };

/**
 * The time that the ranges cover, without the gaps.
 * @param {Recording} recording
 * @param {Range[]} ranges
 */
function recordedTime({ gaps, whole }, ranges) {
    let time = 0;
    for (const range of ranges) {
        time += lengthOf(intersect(range, whole));
        gaps.forEach((gap) => (time -= lengthOf(intersect(range, gap))));
    }
    return time;
}

/**
 * A baseline is scaled to the selection's length, so that the graph compares rates.
 * @param {Recording} recording
 * @param {Track} track
 * @param {Range} selection
 * @param {Range[] | null} baseline
 * @returns {import("prof/profile.js").Profile}
 */
export function profileOfRanges(recording, track, selection, baseline) {
    const { names, keys, highlight, highlighted, stacks } = recording;
    const { name, unit, noun, round, quantum } = track.heading;
    const stackCount = stacks.caller.length;
    const after = track.weigh([selection], stackCount);
    const measure = (/** @type {string} */ id, /** @type {Float64Array} */ values) => ({
        id,
        label: name,
        unit,
        noun,
        round,
        values,
    });

    let measures = [measure("after", after)];
    let comparison = null;
    if (baseline) {
        const time = recordedTime(recording, baseline);
        const scale = time > 0 ? recordedTime(recording, [selection]) / time : 0;
        const before = track.weigh(baseline, stackCount).map((weight) => weight * scale);
        const both = after.map((weight, stack) => weight + before[stack]);
        measures = [measure("both", both), measure("before", before), ...measures];
        const noise = quantum * scale > 0 ? samplingNoise(before, after, quantum, scale) : null;
        comparison = { before: BEFORE, after: AFTER, noise };
    }

    const event = {
        ...{ name, names, keys, highlighted, stacks, measures, comparison },
        stack: new Int32Array(stackCount).map((_, stack) => stack),
        thread: new Int32Array(stackCount),
        quality: NO_QUALITY,
        doubts: [],
    };
    return {
        ...{ isInverted: false, isReversed: false, title: "", highlight, command: "" },
        ...{ nanoseconds: 0, droppedSamples: 0, threads: [""], events: [event] },
    };
}

/**
 * @param {Float64Array} before
 * @param {Float64Array} after
 * @param {number} quantum
 * @param {number} scale
 * @returns {import("prof/noise.js").Noise}
 */
function samplingNoise(before, after, quantum, scale) {
    return {
        subject: "",
        finding: "",
        samplingBar: NOISE_BAR,
        spreadBar: 0,
        wholeOfShares: 0,
        sides: [
            { quantum: quantum * scale, runs: [BEFORE], squares: BEFORE_SQUARES },
            { quantum, runs: [AFTER], squares: AFTER_SQUARES },
        ],
        columns: [
            before.map((weight) => weight * quantum * scale),
            after.map((weight) => weight * quantum),
        ],
    };
}
