/**
 * The thread timeline: a row for each pool, which opens into a row for each thread. Only the rows
 * in sight are drawn.
 */

import { byId, create, span, typedById } from "prof/dom.js";
import { formatCount } from "prof/format.js";
import { Pen, colorKey, tip } from "prof/heat-canvas.js";
import { formatLength } from "prof/heat-clock.js";
import { listenAlongTime } from "prof/heat-gestures.js";
import { snap } from "prof/heat-range.js";
import { MATCHED, STATES, spanNear, sumStates } from "prof/heat-spans.js";
import { matchNames } from "prof/pattern.js";

/** @typedef {import("prof/heat-canvas.js").TimePicture} TimePicture */
/** @typedef {import("prof/heat-gestures.js").Point} Point */
/** @typedef {import("prof/heat-spans.js").Pick} Pick */
/** @typedef {import("prof/heat-spans.js").Pool} Pool */
/** @typedef {import("prof/heat-spans.js").Thread} Thread */

/**
 * @typedef {object} Row
 * @property {Pool} pool
 * @property {Thread[]} threads
 * @property {"open" | "closed" | "member" | "alone"} role
 * @property {ReturnType<typeof sumStates>} [sums] For the axis and the search that were last drawn.
 */

/**
 * @typedef {import("prof/heat-gestures.js").TimeListener & {
 *     pick: (pick: Pick | null) => void,
 *     togglePool: (pool: Pool) => void,
 * }} ThreadListener
 */

/** The style sheet gives labels this height. */
const ROW_HEIGHT = 20;
const BAR_HEIGHT = 16;
const BAR_MARGIN = (ROW_HEIGHT - BAR_HEIGHT) / 2;
const REACH_IN_PIXELS = 3;
/** With no more threads than this, pools start open. */
const FEW_THREADS = 12;
const LEAST_VISIBLE_COUNT = 1e-6;
const BESIDE_MATCHES = 0.3;
const LAYERS = [MATCHED, ...STATES.keys()];

export class ThreadTimeline {
    scroller = byId("threads");
    canvas = typedById("spans", HTMLCanvasElement);
    /** @type {Row[]} */
    rows = [];
    /** @type {Pick | null} */
    #picked = null;
    #listed = "";
    /** @type {unknown[]} */
    #summedFor = [];
    #labelled = "";

    /**
     * @param {import("prof/heat-data.js").Recording} recording
     * @param {() => TimePicture} picture
     * @param {ThreadListener} listener
     */
    constructor(recording, picture, listener) {
        this.recording = recording;
        this.picture = picture;
        this.listener = listener;
        this.scroller.addEventListener("scroll", () => this.draw());

        const isPresent = new Uint8Array(STATES.length);
        recording.threads.forEach(({ state }) => state.forEach((each) => (isPresent[each] = 1)));
        const present = STATES.filter((_, state) => isPresent[state]);
        byId("states").append(...present.map(({ color, label }) => colorKey(color, label)));

        /** @type {import("prof/heat-gestures.js").Drawing} */
        const drawing = {
            rangeAt: ({ x }) => {
                const time = picture().axis.time(x);
                return snap({ from: time, to: time }, recording.cell);
            },
            describe: (point) => this.#describe(point),
            click: (point) => this.#click(point),
            scrolls: true,
        };
        listenAlongTime(this.canvas, drawing, listener);
    }

    /**
     * @param {string} filter Of threads' names.
     * @param {string[]} toggled The pools that are not as they start.
     * @param {Pick | null} picked
     */
    show(filter, toggled, picked) {
        const listed = JSON.stringify([filter, toggled]);
        if (listed !== this.#listed) {
            this.#listed = listed;
            this.rows = this.#listRows(filter, toggled);
            byId("thread-rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
            byId("no-threads").hidden = this.rows.length > 0;
        }
        const isNew = picked?.thread !== this.#picked?.thread;
        this.#picked = picked;
        if (picked && isNew) {
            this.#reveal(this.#rowOf(picked.thread));
        }
    }

    /**
     * Returns the span that an arrow key leads to.
     * @param {string} key
     * @returns {Pick | null}
     */
    step(key) {
        const { from, to } = this.picture().axis.sight;
        const picked = this.#picked;
        const distance = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
        if (picked && (key === "ArrowLeft" || key === "ArrowRight")) {
            const next = picked.span + distance;
            return next in picked.thread.from ? { ...picked, span: next } : picked;
        }
        const threads = this.rows.flatMap((row) => (row.role === "open" ? [] : row.threads));
        const thread = threads[picked ? threads.indexOf(picked.thread) + distance : 0];
        const { thread: last, span: at } = picked ?? {};
        const time = last && at !== undefined ? (last.from[at] + last.to[at]) / 2 : (from + to) / 2;
        return thread ? { thread, span: spanNear(thread, time, Infinity) } : picked;
    }

    /**
     * The closed pool that hides a thread, if there is one.
     * @param {Thread} thread
     */
    closedPoolOf(thread) {
        const row = this.rows[this.#rowOf(thread)];
        return row?.role === "closed" ? row.pool : null;
    }

    draw() {
        const picture = this.picture();
        const { axis, holdsMatch } = picture;
        const summedFor = [axis.sight.from, axis.sight.to, axis.width, holdsMatch];
        if (summedFor.some((value, index) => value !== this.#summedFor[index])) {
            this.#summedFor = summedFor;
            this.rows.forEach((row) => (row.sums = undefined));
        }

        const { scrollTop, clientHeight } = this.scroller;
        const first = Math.floor(scrollTop / ROW_HEIGHT);
        const rows = this.rows.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1);
        byId("thread-window").style.top = `${first * ROW_HEIGHT}px`;
        this.canvas.style.height = `${rows.length * ROW_HEIGHT}px`;
        this.#showLabels(rows, first);

        const pen = new Pen(this.canvas, axis.width);
        rows.forEach((row, index) => {
            row.sums ??= sumStates(row.threads, axis, holdsMatch);
            drawRow(pen, row, index * ROW_HEIGHT + BAR_MARGIN, holdsMatch !== null);
        });
        pen.markRanges(picture, axis);
        if (this.#picked) {
            const { thread, span: at } = this.#picked;
            const { left, width } = axis.place({ from: thread.from[at], to: thread.to[at] }, 3);
            const y = (this.#rowOf(thread) - first) * ROW_HEIGHT + BAR_MARGIN;
            pen.context.lineWidth = 2;
            pen.use("text").strokeRect(left, y - 1, width, BAR_HEIGHT + 2);
        }
    }

    /**
     * @param {string} filter
     * @param {string[]} toggled
     * @returns {Row[]}
     */
    #listRows(filter, toggled) {
        const { threads: all, pools } = this.recording;
        // The first name is taken for a graph's root, which never matches.
        const isListed = matchNames(["", ...all.map(({ name }) => name)], filter).slice(1);
        const startsOpen = isListed.filter(Boolean).length <= FEW_THREADS;
        return pools.flatMap((pool) => {
            const threads = pool.threads.filter(({ index }) => isListed[index]);
            /** @type {(role: Row["role"], members: Thread[]) => Row} */
            const row = (role, members) => ({ pool, threads: members, role });
            if (threads.length < 2) {
                return threads.map((thread) => row("alone", [thread]));
            }
            if (startsOpen === toggled.includes(pool.name)) {
                return [row("closed", threads)];
            }
            return [row("open", threads), ...threads.map((thread) => row("member", [thread]))];
        });
    }

    /** @param {Thread} thread */
    #rowOf(thread) {
        return this.rows.findIndex((row) => row.role !== "open" && row.threads.includes(thread));
    }

    /** @param {number} index */
    #reveal(index) {
        const { scrollTop, clientHeight } = this.scroller;
        const top = Math.max(index, 0) * ROW_HEIGHT;
        this.scroller.scrollTop = Math.min(
            Math.max(scrollTop, top + ROW_HEIGHT - clientHeight),
            top,
        );
    }

    /**
     * @param {Row[]} rows
     * @param {number} first
     */
    #showLabels(rows, first) {
        const labelled = `${this.#listed} ${first} ${rows.length}`;
        if (labelled !== this.#labelled) {
            this.#labelled = labelled;
            byId("thread-labels").replaceChildren(...rows.map((row) => this.#label(row)));
        }
    }

    /** @param {Row} row */
    #label({ pool, threads, role }) {
        if (threads.length === 1) {
            const { name } = threads[0];
            return create("div", { className: role, title: name }, span("", name));
        }
        const size = span("lane-total", String(threads.length));
        const button = create("button", { className: role }, span("", pool.name), size);
        button.title = `${pool.name}: ${formatCount(threads.length, "thread")}`;
        button.ariaExpanded = String(role === "open");
        button.onclick = () => this.listener.togglePool(pool);
        return button;
    }

    /**
     * @param {Point} point
     * @returns {Row | undefined}
     */
    #rowAt({ y }) {
        const first = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
        return this.rows[first + Math.floor(y / ROW_HEIGHT)];
    }

    /**
     * @param {Thread} thread
     * @param {Point} point
     */
    #pickAt(thread, { x }) {
        const { axis } = this.picture();
        const at = spanNear(thread, axis.time(x), REACH_IN_PIXELS * axis.timePerPixel);
        return at < 0 ? null : { thread, span: at };
    }

    /** @param {Point} point */
    #click(point) {
        const row = this.#rowAt(point);
        if (row?.threads.length === 1) {
            this.listener.pick(this.#pickAt(row.threads[0], point));
        } else if (row) {
            this.listener.togglePool(row.pool);
        }
    }

    /** @param {Point} point */
    #describe(point) {
        const { axis, clock, recording } = this.picture();
        const row = this.#rowAt(point);
        if (row && row.threads.length > 1) {
            const sums = sumStates(row.threads, axis, null);
            /** @type {[string, string][]} */
            const terms = [["At", clock.time(axis.time(point.x))]];
            STATES.forEach(({ label }, state) => {
                const count = Math.round((sums[state]?.[Math.floor(point.x)] ?? 0) * 10) / 10;
                if (count > 0) {
                    terms.push([label, formatCount(count, "thread")]);
                }
            });
            return tip(row.pool.name, terms);
        }
        const pick = row && this.#pickAt(row.threads[0], point);
        if (!pick) {
            return null;
        }
        const stack = pick.thread.stack[pick.span];
        const terms = spanTerms(pick, clock);
        if (stack > 0) {
            terms.push(["In", recording.names[recording.stacks.name[stack]]]);
        }
        return tip(pick.thread.name, terms);
    }
}

/**
 * @param {Pick} pick
 * @param {import("prof/heat-clock.js").Clock} clock
 * @returns {[string, string][]}
 */
export function spanTerms({ thread, span: at }, clock) {
    return [
        ["State", STATES[thread.state[at]].label],
        ["Start", clock.time(thread.from[at])],
        ["Length", formatLength(thread.to[at] - thread.from[at])],
    ];
}

/**
 * Stacks the states in each pixel, so that no short span hides behind a long one.
 * @param {Pen} pen
 * @param {Row} row
 * @param {number} y
 * @param {boolean} isSearch
 */
function drawRow(pen, { sums = [] }, y, isSearch) {
    const totals = new Float64Array(Math.ceil(pen.width));
    sums.forEach((counts) => totals.forEach((_, x) => (totals[x] += counts?.[x] ?? 0)));
    const scale = BAR_HEIGHT / Math.max(1, ...totals);
    pen.use("cold").fillRect(0, y, pen.width, BAR_HEIGHT);

    const floors = new Float64Array(totals.length).fill(y + BAR_HEIGHT);
    for (const layer of LAYERS.filter((each) => sums[each])) {
        const counts = sums[layer] ?? [];
        const opacity = isSearch && layer !== MATCHED ? BESIDE_MATCHES : 1;
        const context = pen.use(STATES[layer]?.color ?? "lit-1", opacity);
        floors.forEach((floor, x) => {
            if (counts[x] > LEAST_VISIBLE_COUNT) {
                const height = Math.min(Math.max(counts[x] * scale, 1), floor - y);
                floors[x] -= height;
                context.fillRect(x, floors[x], 1, height);
            }
        });
    }
}
