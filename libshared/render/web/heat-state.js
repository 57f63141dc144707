/** The state of the heat page as the URL has it, and what it means for a recording. */

import { Clock } from "prof/heat-clock.js";
import { decodeRange, keepInside, lengthOf } from "prof/heat-range.js";
import { spanNear } from "prof/heat-spans.js";
import { matchNames } from "prof/pattern.js";
import { spreadToCallees } from "prof/stacks.js";

/** @typedef {import("prof/heat-data.js").Recording} Recording */
/** @typedef {import("prof/heat-range.js").Range} Range */
/** @typedef {ReturnType<typeof initialState>} HeatState */
/** @typedef {import("prof/location.js").LocationState<HeatState>} HeatLocation */
/** @typedef {ReturnType<Chooser["choose"]>} Choices */

/** As the baseline: all that is not selected. */
export const THE_REST = "rest";

/** @param {Recording} recording */
export function initialState(recording) {
    return {
        view: recording.opensOnThreads ? "threads" : "heatmap",
        event: recording.tracks[0].heading.name,
        sight: "",
        select: "",
        baseline: "",
        stall: "",
        search: recording.highlight,
        threads: "",
        toggle: /** @type {string[]} */ ([]),
        span: "",
        clock: recording.isUtc ? "utc" : "local",
        layout: recording.isInverted ? "icicle" : "flame",
        direction: recording.isReversed ? "reversed" : "forward",
        theme: "",
        zoom: "",
    };
}

/** @param {import("prof/heat-spans.js").Pick | null} pick */
export function encodePick(pick) {
    if (!pick) {
        return "";
    }
    const { index, from, to } = pick.thread;
    return `${index}-${((from[pick.span] + to[pick.span]) / 2).toFixed(4)}`;
}

export class Chooser {
    /** @type {{text: string, holdsMatch: Uint8Array | null}} */
    #searched = { text: "", holdsMatch: null };

    /** @param {Recording} recording */
    constructor(recording) {
        this.recording = recording;
    }

    /**
     * Anything in the URL that this recording does not have is taken as not given.
     * @param {HeatState} state
     */
    choose(state) {
        const { recording } = this;
        const { tracks, whole } = recording;
        const track = tracks.find(({ heading }) => heading.name === state.event) ?? tracks[0];
        const rangeOf = (/** @type {string} */ text) => {
            const range = decodeRange(text, whole);
            return range && track.widen(range);
        };
        const selection = rangeOf(state.select);
        const baseline = selection && rangeOf(state.baseline);
        const isAgainstRest = selection && state.baseline === THE_REST;
        return {
            recording,
            track,
            selection,
            baseline,
            compared: isAgainstRest
                ? restOf(track.widen(whole), selection)
                : baseline && [baseline],
            sight: this.limit(decodeRange(state.sight, whole) ?? whole),
            showsThreads: state.view === "threads" && recording.threads.length > 0,
            clock: new Clock(recording.epoch, recording.folds, state.clock === "utc"),
            stall: recording.stalls[parseInt(state.stall) - 1] ?? null,
            picked: this.#pickOf(state.span),
            holdsMatch: this.#search(state.search),
        };
    }

    /**
     * The nearest that can be in sight: inside the recording, and no shorter than a cell.
     * @param {Range} range
     */
    limit(range) {
        const growth = Math.max(this.recording.cell - lengthOf(range), 0) / 2;
        return keepInside(
            { from: range.from - growth, to: range.to + growth },
            this.recording.whole,
        );
    }

    /** @param {string} text */
    #pickOf(text) {
        const [index, time] = text.split("-").map(parseFloat);
        const thread = this.recording.threads[index];
        return thread && time >= 0 ? { thread, span: spanNear(thread, time, Infinity) } : null;
    }

    /** @param {string} text */
    #search(text) {
        if (text !== this.#searched.text) {
            const { names, stacks, highlight, highlighted } = this.recording;
            const matches = text === highlight ? highlighted : matchNames(names, text);
            const isMatch = new Uint8Array(stacks.name.length);
            stacks.name.forEach((name, stack) => (isMatch[stack] = matches[name]));
            const holdsMatch = text === "" ? null : spreadToCallees(isMatch, stacks.caller);
            this.#searched = { text, holdsMatch };
        }
        return this.#searched.holdsMatch;
    }
}

/**
 * @param {Range} whole
 * @param {Range} part
 */
function restOf(whole, part) {
    return [
        { from: whole.from, to: part.from },
        { from: part.to, to: whole.to },
    ];
}
