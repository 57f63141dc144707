/** What the drawings along the time axis share: their input, their colours and their marks. */

import { create, span, termList } from "prof/dom.js";

/** @typedef {import("prof/heat-range.js").Range} Range */
/** @typedef {import("prof/heat-axis.js").Axis} Axis */

/**
 * @typedef {object} TimePicture
 * @property {import("prof/heat-data.js").Recording} recording
 * @property {import("prof/heat-track.js").Track} track The event that the heatmap shows.
 * @property {Axis} axis
 * @property {import("prof/heat-clock.js").Clock} clock
 * @property {Range | null} selection
 * @property {Range | null} baseline
 * @property {import("prof/heat-data.js").Stall | null} stall
 * @property {Uint8Array | null} holdsMatch By stack, during a search.
 */

const HATCH_SIZE = 8;
const RANGE_WASH = 0.13;
const LEAST_MARK_WIDTH = 2;

/** Lasts for one drawing, so that it follows the theme and the screen. */
export class Pen {
    /** @type {Map<string, string>} */
    #colors = new Map();

    /**
     * Clears the canvas, which the style sheet has given its height.
     * @param {HTMLCanvasElement} canvas
     * @param {number} width
     */
    constructor(canvas, width) {
        this.width = width;
        this.height = canvas.clientHeight;
        canvas.style.width = `${width}px`;
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(this.height * devicePixelRatio);
        this.style = getComputedStyle(canvas);
        this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        this.context.scale(devicePixelRatio, devicePixelRatio);
        this.context.font = `11px ${this.style.fontFamily}`;
        this.context.textBaseline = "middle";
    }

    /** @param {string} name Of a CSS variable, without its dashes. */
    color(name) {
        let color = this.#colors.get(name);
        if (color === undefined) {
            color = this.style.getPropertyValue(`--${name}`);
            this.#colors.set(name, color);
        }
        return color;
    }

    /**
     * @param {string} name
     * @param {number} opacity
     */
    use(name, opacity = 1) {
        this.context.fillStyle = this.context.strokeStyle = this.color(name);
        this.context.globalAlpha = opacity;
        return this.context;
    }

    /**
     * Returns colours that go evenly through the named ones, which are written as #rrggbb.
     * @param {string[]} names
     * @param {number} count
     */
    ramp(names, count) {
        const stops = names.map((name) =>
            (this.color(name).match(/\w\w/g) ?? []).map((digits) => parseInt(digits, 16)),
        );
        return Array.from({ length: count }, (_, index) => {
            const place = (index / (count - 1)) * (stops.length - 1);
            const [low, high] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
            return `rgb(${low.map((part, at) => part + (high[at] - part) * (place % 1))})`;
        });
    }

    /** Fills with stripes from now on, as for time that was not recorded. */
    useHatching() {
        const tile = create("canvas", { width: HATCH_SIZE, height: HATCH_SIZE });
        const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
        context.fillStyle = this.color("gap");
        for (let x = 0; x < HATCH_SIZE; x++) {
            context.fillRect(x, HATCH_SIZE - 1 - x, 1, 1);
        }
        this.context.globalAlpha = 1;
        this.context.fillStyle = this.context.createPattern(tile, "repeat") ?? "";
    }

    /**
     * Marks the gaps and the chosen ranges on a drawing in which time runs from left to right.
     * @param {TimePicture} picture
     * @param {Axis} axis
     */
    markRanges({ recording, selection, baseline }, axis) {
        this.useHatching();
        for (const gap of recording.gaps) {
            const { left, width } = axis.place(gap, LEAST_MARK_WIDTH);
            this.context.fillRect(left, 0, width, this.height);
        }
        this.#band(baseline, "baseline", axis);
        this.#band(selection, "selection", axis);
    }

    /**
     * @param {Range | null} range
     * @param {string} color
     * @param {Axis} axis
     */
    #band(range, color, axis) {
        if (range) {
            const { left, width } = axis.place(range, LEAST_MARK_WIDTH);
            this.use(color, RANGE_WASH).fillRect(left, 0, width, this.height);
            this.use(color).fillRect(Math.round(left), 0, 1, this.height);
            this.context.fillRect(Math.round(left + width) - 1, 0, 1, this.height);
        }
    }
}

/**
 * @param {string} color The name of a CSS variable.
 * @param {string} label
 */
export function colorKey(color, label) {
    const swatch = span("swatch");
    swatch.style.color = `var(--${color})`;
    return span("keyed", swatch, label);
}

/**
 * The content of a tooltip.
 * @param {string} heading
 * @param {[term: string, value: string][]} terms
 */
export function tip(heading, terms) {
    return [create("div", { className: "name" }, heading), termList(terms)];
}
