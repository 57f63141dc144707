/** Draws rows of frames on a canvas. */

import { span } from "prof/dom.js";
import { fitLabel } from "prof/labels.js";

/** @typedef {import("prof/flame-graph.js").Picture} Picture */
/** @typedef {import("prof/layout.js").Box} Box */
/** @typedef {import("prof/layout.js").Crowd} Crowd */

export const ROW_HEIGHT = 18;
const BOX_HEIGHT = ROW_HEIGHT - 1;
const LABEL_PADDING = 4;
const MIN_LABEL_ROOM = 18;
const MIN_WIDTH_FOR_GAP = 3;
const FADED = 0.4;
const BESIDE_MATCHES = 0.6;

/** Lasts for one drawing, so that it follows the theme. */
export class Painter {
    /** @type {Map<string, string>} */
    #colors = new Map();

    /**
     * @param {HTMLCanvasElement} canvas
     * @param {Picture} picture
     */
    constructor(canvas, picture) {
        this.picture = picture;
        this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        const style = getComputedStyle(canvas);
        this.context.font = `${style.fontSize} ${style.fontFamily}`;
        this.context.textBaseline = "middle";
    }

    /**
     * @param {import("prof/layout.js").Row} row
     * @param {number} y
     * @param {import("prof/tree.js").TreeNode | null} selected
     */
    row({ boxes, crowds }, y, selected) {
        for (const box of boxes) {
            this.#box(box, y);
            if (box.node === selected) {
                this.#outline(box, y);
            }
        }
        for (const crowd of crowds) {
            this.#crowd(crowd, y);
        }
    }

    /**
     * @param {Box} box
     * @param {number} y
     */
    #box({ node, x, width }, y) {
        const { palette, search, zoomed, names } = this.picture;
        const isAncestor = node.depth < zoomed.depth;
        const paint = palette.paint(node);
        const drawn = width >= MIN_WIDTH_FOR_GAP ? width - 1 : width;
        if (search?.matches(node)) {
            this.#fill("match", isAncestor ? FADED : 1, x, y, drawn);
        } else {
            const dimming = search?.weight ? BESIDE_MATCHES : 1;
            const opacity = paint.opacity * (isAncestor ? FADED : dimming);
            this.#fill(paint.className, opacity, x, y, drawn);
        }

        const room = drawn - 2 * LABEL_PADDING;
        if (room >= MIN_LABEL_ROOM) {
            const measure = (/** @type {string} */ text) => this.context.measureText(text).width;
            const label = fitLabel(names[node.name], room, measure);
            this.context.globalAlpha = isAncestor ? 0.7 : 1;
            this.context.fillStyle = this.#color("label");
            this.context.fillText(label, x + LABEL_PADDING, y + ROW_HEIGHT / 2);
        }
    }

    /**
     * A crowd that holds a match shows it, however narrow, so that a search misses nothing.
     * @param {Crowd} crowd
     * @param {number} y
     */
    #crowd({ nodes, x, width }, y) {
        const { search } = this.picture;
        this.#fill("marker", FADED, x, y, width);
        if (!search) {
            return;
        }
        let all = 0;
        let matched = 0;
        for (const node of nodes) {
            all += node.width;
            matched += search.weightFrom(node);
        }
        if (matched > 0) {
            this.#fill("match", 1, x, y, Math.max(1, (width * matched) / all));
        }
    }

    /**
     * @param {Box} box
     * @param {number} y
     */
    #outline({ x, width }, y) {
        this.context.globalAlpha = 1;
        this.context.strokeStyle = this.#color("label");
        this.context.lineWidth = 1.5;
        this.context.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 0.5), BOX_HEIGHT - 1.5);
    }

    /**
     * @param {string} className
     * @param {number} opacity
     * @param {number} x
     * @param {number} y
     * @param {number} width
     */
    #fill(className, opacity, x, y, width) {
        this.context.globalAlpha = opacity;
        this.context.fillStyle = this.#color(className);
        this.context.fillRect(x, y, width, BOX_HEIGHT);
    }

    /** @param {string} className */
    #color(className) {
        let color = this.#colors.get(className);
        if (!color) {
            const probe = document.body.appendChild(span(className));
            color = getComputedStyle(probe).color;
            probe.remove();
            this.#colors.set(className, color);
        }
        return color;
    }
}
