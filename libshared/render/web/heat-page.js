/** The heat page: it joins the state in the URL, the drawings along time and the flame graph. */

import { byId } from "prof/dom.js";
import { Axis } from "prof/heat-axis.js";
import { Controls } from "prof/heat-controls.js";
import { loadRecording } from "prof/heat-data.js";
import { Details } from "prof/heat-details.js";
import { RangeGraph } from "prof/heat-graph.js";
import { listenForHeatKeys } from "prof/heat-keys.js";
import { Lanes } from "prof/heat-lanes.js";
import { HeatMap } from "prof/heat-map.js";
import { encodeRange, intersect, lengthOf, shift } from "prof/heat-range.js";
import { Chooser, encodePick, initialState } from "prof/heat-state.js";
import { ThreadTimeline } from "prof/heat-threads.js";
import { LocationState } from "prof/location.js";
import { Popups } from "prof/popups.js";
import { applyTheme, onSystemTheme } from "prof/theme.js";

/** @typedef {import("prof/heat-range.js").Range} Range */
/** @typedef {import("prof/heat-state.js").HeatState} HeatState */

/** Browsers ignore a page that changes its URL at every turn of the wheel. */
const SETTLING_MILLISECONDS = 150;
/** A stall that is chosen fills at least this part of the axis. */
const LEAST_PART_FOR_STALL = 1 / 400;
const SIGHT_IN_STALLS = 40;

export class HeatPage {
    /** Whether the next range that is chosen becomes the baseline. */
    wantsBaseline = false;
    /** @type {Range | null} While it is not yet in the URL. */
    #movedSight = null;
    #settling = 0;
    /** @type {{selection?: Range, baseline?: Range}} While the pointer drags. */
    #preview = {};
    #isDrawPending = false;

    /** @param {import("prof/heat-data.js").Recording} recording */
    constructor(recording) {
        const picture = () => this.picture;
        this.recording = recording;
        this.location = new LocationState(initialState(recording), () => this.render());
        this.chooser = new Chooser(recording);
        this.choices = this.chooser.choose(this.location.current);
        this.popups = new Popups();
        this.controls = new Controls(this);
        this.lanes = new Lanes(recording, picture, this);
        this.heatMap = new HeatMap(picture, this);
        this.timeline = new ThreadTimeline(recording, picture, this);
        this.graph = new RangeGraph(this.location, this.popups);
        this.details = new Details(this);

        listenForHeatKeys(this);
        onSystemTheme(() => this.render());
        new ResizeObserver(() => this.#draw()).observe(byId("time"));
        document.body.classList.add("loaded");
        this.render();
    }

    get sight() {
        return this.#movedSight ?? this.choices.sight;
    }

    /** @returns {import("prof/heat-canvas.js").TimePicture} */
    get picture() {
        const axis = new Axis(this.sight, byId("plot-width").clientWidth);
        return { ...this.choices, ...this.#preview, axis };
    }

    render() {
        const state = this.location.current;
        this.choices = this.chooser.choose(state);
        this.wantsBaseline &&= this.choices.selection !== null;
        this.popups.hideTooltip();
        applyTheme(state.theme);
        this.controls.show();
        this.details.show();
        if (this.choices.showsThreads) {
            this.timeline.show(state.threads, state.toggle, this.choices.picked);
        }
        this.graph.show(this.choices);
        this.#draw();
    }

    /**
     * Brings a range into sight.
     * @param {Range} range
     */
    look(range) {
        this.#movedSight = this.chooser.limit(range);
        clearTimeout(this.#settling);
        this.#settling = setTimeout(() => this.#settle(), SETTLING_MILLISECONDS);
        this.popups.hideTooltip();
        this.#drawSoon();
    }

    /**
     * The same at once, as a step that Back undoes.
     * @param {Range} range
     * @param {Partial<HeatState>} changes
     */
    jump(range, changes = {}) {
        this.#settle();
        this.location.go({ ...changes, sight: this.#encodeSight(this.chooser.limit(range)) });
    }

    /**
     * @param {number} factor Of the time in sight.
     * @param {number} [x] What stays in place: else the selection, if in sight, or the middle.
     */
    zoom(factor, x) {
        const { axis, selection } = this.picture;
        const seen = selection && intersect(selection, axis.sight);
        const focus = seen && lengthOf(seen) > 0 ? seen : axis.sight;
        const pivot = x === undefined ? (focus.from + focus.to) / 2 : axis.time(x);
        const scale = Math.max(factor, this.recording.cell / lengthOf(axis.sight));
        const scaled = (/** @type {number} */ time) => pivot + (time - pivot) * scale;
        this.look({ from: scaled(axis.sight.from), to: scaled(axis.sight.to) });
    }

    zoomToSelection() {
        const { selection } = this.choices;
        if (selection) {
            const margin = lengthOf(selection) / 4;
            this.jump({ from: selection.from - margin, to: selection.to + margin });
        }
    }

    /** @param {number} pixels */
    pan(pixels) {
        this.look(shift(this.sight, pixels * this.picture.axis.timePerPixel));
    }

    /**
     * Pans, if a range is out of sight.
     * @param {Range} range
     */
    follow(range) {
        const { from, to } = this.sight;
        if (range.to <= from || range.from >= to) {
            this.look(shift(this.sight, (range.from + range.to - from - to) / 2));
        }
    }

    /**
     * @param {Node[] | null} content
     * @param {MouseEvent} event
     */
    hover(content, event) {
        if (content) {
            this.popups.showTooltip(content, event);
        } else {
            this.popups.hideTooltip();
        }
    }

    /**
     * @param {Range | null} range
     * @param {boolean} isShifted
     */
    preview(range, isShifted) {
        const role = this.#isBaseline(isShifted) ? "baseline" : "selection";
        this.#preview = range ? { [role]: this.choices.track.widen(range) } : {};
        this.#drawSoon();
    }

    /**
     * @param {Range} range
     * @param {boolean} isShifted
     */
    choose(range, isShifted) {
        const isBaseline = this.#isBaseline(isShifted);
        const inside = intersect(range, this.recording.whole);
        const text = lengthOf(inside) > 0 ? encodeRange(inside) : "";
        this.#preview = {};
        this.wantsBaseline = false;
        this.location.go(isBaseline ? { baseline: text } : { select: text, stall: "", span: "" });
    }

    /** @param {import("prof/heat-track.js").Track} track */
    showTrack(track) {
        if (track !== this.choices.track) {
            this.location.go({ event: track.heading.name, zoom: "" });
        }
    }

    /** @param {import("prof/heat-data.js").Stall} stall */
    showStall(stall) {
        const { sight } = this;
        const isTooSmall = lengthOf(stall) < lengthOf(sight) * LEAST_PART_FOR_STALL;
        const isInSight = stall.from >= sight.from && stall.to <= sight.to;
        const length = isTooSmall ? lengthOf(stall) * SIGHT_IN_STALLS : lengthOf(sight);
        const from = (stall.from + stall.to - length) / 2;
        this.jump(isInSight && !isTooSmall ? sight : { from, to: from + length }, {
            select: encodeRange(stall),
            stall: String(this.recording.stalls.indexOf(stall) + 1),
            event: (stall.group.track ?? this.choices.track).heading.name,
            span: "",
            zoom: "",
        });
    }

    /** @param {import("prof/heat-spans.js").Pick | null} pick */
    pick(pick) {
        this.location.go({ span: encodePick(pick) });
    }

    /** @param {import("prof/heat-spans.js").Pool} pool */
    togglePool({ name }) {
        const { toggle } = this.location.current;
        const others = toggle.filter((each) => each !== name);
        this.location.amend({ toggle: others.length < toggle.length ? others : [...toggle, name] });
    }

    /** @param {boolean} isShifted */
    #isBaseline(isShifted) {
        return this.choices.selection !== null && (isShifted || this.wantsBaseline);
    }

    /** @param {Range} sight */
    #encodeSight(sight) {
        return lengthOf(sight) < lengthOf(this.recording.whole) ? encodeRange(sight) : "";
    }

    #settle() {
        const sight = this.#movedSight;
        this.#movedSight = null;
        if (sight) {
            this.location.amend({ sight: this.#encodeSight(sight) });
        }
    }

    #drawSoon() {
        if (!this.#isDrawPending) {
            this.#isDrawPending = true;
            requestAnimationFrame(() => this.#draw());
        }
    }

    #draw() {
        this.#isDrawPending = false;
        this.lanes.draw();
        (this.choices.showsThreads ? this.timeline : this.heatMap).draw();
    }
}

try {
    new HeatPage(await loadRecording(byId("recording")));
} catch (error) {
    document.body.dataset.view = "message";
    byId("message").textContent =
        `This page cannot be shown. It may be cut short, or the browser too old. (${error})`;
}
