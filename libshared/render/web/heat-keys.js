/** The keys of the heat page. */

import { byId } from "prof/dom.js";
import { encodeRange, keepInside, lengthOf, shift } from "prof/heat-range.js";
import { encodePick } from "prof/heat-state.js";
import { listenForKeys } from "prof/keyboard.js";
import { otherTheme } from "prof/theme.js";

/** @typedef {import("prof/heat-page.js").HeatPage} HeatPage */

const PAN_IN_SIGHTS = 1 / 4;
/** Escape clears the first of these that is set. */
const UNDONE_BY_ESCAPE = /** @type {const} */ (["zoom", "span", "baseline", "select", "search"]);

/** @param {HeatPage} page */
export function listenForHeatKeys(page) {
    const { location, controls, recording } = page;
    const pan = (/** @type {number} */ direction) =>
        page.look(shift(page.sight, direction * lengthOf(page.sight) * PAN_IN_SIGHTS));
    /** @type {(name: "view" | "layout" | "clock", one: string, other: string) => () => void} */
    const flip = (name, one, other) => () =>
        location.go({ [name]: location.current[name] === one ? other : one });

    /** @type {Record<string, () => void>} */
    const commands = {
        "/": () => controls.search.select(),
        "?": () => byId("help").showPopover(),
        "+": () => page.zoom(1 / 2),
        "=": () => page.zoom(1 / 2),
        "-": () => page.zoom(2),
        ",": () => pan(-1),
        ".": () => pan(1),
        "[": () => resize(page, -1),
        "]": () => resize(page, 1),
        0: () => page.jump(recording.whole, { zoom: "" }),
        Escape: () => escape(page),
        z: () => page.zoomToSelection(),
        b: () => location.go({ baseline: location.current.select }),
        c: () => controls.compareWithRest(),
        s: () => controls.swap(),
        n: () => goToStall(page, 1),
        N: () => goToStall(page, -1),
        e: () => {
            const { tracks } = recording;
            page.showTrack(tracks[(tracks.indexOf(page.choices.track) + 1) % tracks.length]);
        },
        t: flip("view", "heatmap", "threads"),
        u: flip("clock", "local", "utc"),
        i: flip("layout", "flame", "icicle"),
        r: () => page.graph.reverse(),
        d: () => location.amend({ theme: otherTheme() }),
    };
    listenForKeys((key) => {
        if (key.startsWith("Arrow")) {
            return () => (page.choices.showsThreads ? moveSpan : moveSelection)(page, key);
        }
        return commands[key];
    });
}

/** @param {HeatPage} page */
function escape(page) {
    const name = UNDONE_BY_ESCAPE.find((each) => page.location.current[each] !== "");
    if (page.wantsBaseline) {
        page.wantsBaseline = false;
        page.render();
    } else if (name) {
        page.location.go(name === "select" ? { select: "", stall: "" } : { [name]: "" });
    }
}

/**
 * @param {HeatPage} page
 * @param {number} distance
 */
function goToStall(page, distance) {
    const { stalls } = page.recording;
    const { stall } = page.choices;
    const current = stall ? stalls.indexOf(stall) : Math.min(-distance, 0);
    const next = stalls.at((current + distance) % stalls.length);
    if (next) {
        page.showStall(next);
    }
}

/**
 * @param {HeatPage} page
 * @param {import("prof/heat-range.js").Range} range
 */
function select(page, range) {
    const inside = keepInside(range, page.choices.track.widen(page.recording.whole));
    page.location.amend({ select: encodeRange(inside), stall: "" });
    page.follow(inside);
}

/**
 * A selection covers whole slices, so a shorter step would only widen it.
 * @param {HeatPage} page
 * @param {number} length
 */
function stepFor(page, length) {
    const slice = page.choices.track.slices.length;
    return Math.ceil(length / slice) * slice;
}

/**
 * With nothing selected, any arrow selects the first column in sight.
 * @param {HeatPage} page
 * @param {string} key
 */
function moveSelection(page, key) {
    const { column, cell, start } = page.heatMap.grid;
    const { selection } = page.choices;
    const step = stepFor(page, key === "ArrowLeft" || key === "ArrowRight" ? column : cell);
    const direction = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
    const first = { from: start, to: start + column };
    select(page, selection ? shift(selection, direction * step) : first);
}

/**
 * @param {HeatPage} page
 * @param {number} direction
 */
function resize(page, direction) {
    const { selection } = page.choices;
    const change = direction * stepFor(page, page.heatMap.grid.cell);
    if (selection && lengthOf(selection) + change > 0) {
        select(page, { from: selection.from, to: selection.to + change });
    }
}

/**
 * @param {HeatPage} page
 * @param {string} key
 */
function moveSpan(page, key) {
    const pick = page.timeline.step(key);
    if (!pick) {
        return;
    }
    const pool = page.timeline.closedPoolOf(pick.thread);
    if (pool) {
        page.togglePool(pool);
    }
    page.location.amend({ span: encodePick(pick) });
    page.follow({ from: pick.thread.from[pick.span], to: pick.thread.to[pick.span] });
}
