/**
 * The flame graph itself, for any page: it shows a tree in a scrolling element, and reports what
 * the pointer does. The canvas is never larger than that element, however deep the stacks are.
 */

import { create } from "prof/dom.js";
import { formatCount } from "prof/format.js";
import { layOut } from "prof/layout.js";
import { Painter, ROW_HEIGHT } from "prof/painter.js";

/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/**
 * @typedef {object} Picture
 * @property {import("prof/tree.js").Tree} tree
 * @property {TreeNode} zoomed
 * @property {string[]} names
 * @property {import("prof/palette.js").Palette} palette
 * @property {import("prof/search.js").Search | null} search
 * @property {boolean} isIcicle Whether the root is at the top.
 */

/**
 * @typedef {object} PointerListener
 * @property {(node: TreeNode | null, event: MouseEvent) => void} hover
 * @property {(node: TreeNode, event: MouseEvent) => void} click
 * @property {(node: TreeNode, event: MouseEvent) => void} menu
 */

const ANCESTORS_KEPT_IN_SIGHT = 4;

export class FlameGraph {
    /** @type {Picture | null} */
    #picture = null;
    /** @type {import("prof/layout.js").Row[]} */
    #rows = [];
    #rowsWidth = 0;
    #drawnAt = 0;
    #isDrawPending = false;
    /** @type {TreeNode | null} */
    #selected = null;

    /**
     * @param {HTMLElement} scroller
     * @param {PointerListener} listener
     */
    constructor(scroller, listener) {
        this.scroller = scroller;
        this.canvas = create("canvas", {});
        this.hoverMark = create("div", { className: "hover-mark", hidden: true });
        this.more = create("button", { className: "more-rows", tabIndex: -1 });
        this.more.onclick = () => this.#scrollTo(this.#scrolled() + scroller.clientHeight * 0.8);
        this.content = create("div", {}, create("div", {}, this.canvas, this.hoverMark, this.more));
        scroller.classList.add("flame-graph");
        scroller.append(this.content);
        scroller.addEventListener("scroll", () => {
            if (this.#scrolled() !== this.#drawnAt) {
                this.#drawSoon();
            }
        });
        new ResizeObserver(() => this.#resize()).observe(scroller);
        this.#listen(listener);
    }

    /** @param {Picture} picture */
    show(picture) {
        const previous = this.#picture;
        this.#picture = picture;
        if (previous?.zoomed !== picture.zoomed || previous.isIcicle !== picture.isIcicle) {
            // The style sheet turns the scroller over for a flame, so that it counts from the root.
            this.scroller.classList.toggle("icicle", picture.isIcicle);
            this.#layOut(picture);
            this.#scrollTo((picture.zoomed.depth - ANCESTORS_KEPT_IN_SIGHT) * ROW_HEIGHT);
        }
        this.#drawSoon();
    }

    /**
     * Outlines a frame, and scrolls to it if need be.
     * @param {TreeNode | null} node
     */
    select(node) {
        this.#selected = node;
        if (node) {
            const start = node.depth * ROW_HEIGHT;
            const earliest = start + ROW_HEIGHT - this.scroller.clientHeight;
            this.#scrollTo(Math.min(Math.max(this.#scrolled(), earliest), start));
        }
        this.#drawSoon();
    }

    /**
     * Returns the drawn frame that an arrow key leads to, if there is one.
     * @param {TreeNode} node
     * @param {string} key
     * @returns {TreeNode | null | undefined}
     */
    step(node, key) {
        const nodesAt = (/** @type {number} */ depth) =>
            this.#rows[depth]?.boxes.map((box) => box.node) ?? [];
        if (key === "ArrowLeft" || key === "ArrowRight") {
            const row = nodesAt(node.depth);
            return row[row.indexOf(node) + (key === "ArrowLeft" ? -1 : 1)];
        }
        if (key === (this.#picture?.isIcicle ? "ArrowUp" : "ArrowDown")) {
            return node.parent;
        }
        return widestOf(nodesAt(node.depth + 1).filter(({ parent }) => parent === node));
    }

    /** One change of the page often asks several times. */
    #drawSoon() {
        if (!this.#isDrawPending) {
            this.#isDrawPending = true;
            queueMicrotask(() => {
                this.#isDrawPending = false;
                this.#draw();
            });
        }
    }

    #draw() {
        const { clientWidth: width, clientHeight: height } = this.scroller;
        if (!this.#picture || width === 0) {
            return;
        }
        this.canvas.width = Math.round(width * devicePixelRatio);
        this.canvas.height = Math.round(height * devicePixelRatio);
        this.canvas.style.height = `${height}px`;
        const painter = new Painter(this.canvas, this.#picture);
        painter.context.scale(devicePixelRatio, devicePixelRatio);

        this.hoverMark.hidden = true;
        const scrolled = (this.#drawnAt = this.#scrolled());
        const end = Math.min(Math.ceil((scrolled + height) / ROW_HEIGHT), this.#rows.length);
        for (let depth = Math.floor(scrolled / ROW_HEIGHT); depth < end; depth++) {
            painter.row(this.#rows[depth], this.#topOf(depth), this.#selected);
        }

        // Scroll bars are often invisible, and a graph that is cut off can look whole.
        const unseen = this.#rows.length - end;
        this.more.hidden = unseen === 0;
        this.more.textContent = `${this.#picture.isIcicle ? "↓" : "↑"} ${formatCount(unseen, "more row")}`;
    }

    /** @param {Picture} picture */
    #layOut({ tree, zoomed }) {
        this.#rowsWidth = this.scroller.clientWidth;
        this.#rows = zoomed.width > 0 ? layOut(tree, zoomed, this.#rowsWidth) : [];
        this.content.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    }

    #resize() {
        const width = this.scroller.clientWidth;
        if (this.#picture && width > 0 && width !== this.#rowsWidth) {
            this.#layOut(this.#picture);
        }
        this.#drawSoon();
    }

    /** How many pixels at the root's end are out of sight. */
    #scrolled() {
        const { scrollTop } = this.scroller;
        return Math.max(0, Math.round(this.#picture?.isIcicle ? scrollTop : -scrollTop));
    }

    /** @param {number} depth */
    #topOf(depth) {
        const fromRoot = depth * ROW_HEIGHT - this.#drawnAt;
        return this.#picture?.isIcicle
            ? fromRoot
            : this.canvas.clientHeight - fromRoot - ROW_HEIGHT;
    }

    /** @param {TreeNode | null} node */
    #markHovered(node) {
        const box = node && this.#rows[node.depth].boxes.find((each) => each.node === node);
        this.canvas.style.cursor = node ? "pointer" : "";
        this.hoverMark.hidden = !box;
        if (box) {
            const top = this.#topOf(box.node.depth);
            Object.assign(this.hoverMark.style, {
                left: `${box.x}px`,
                top: `${top}px`,
                width: `${Math.max(box.width - 1, 1)}px`,
            });
        }
    }

    /** @param {number} fromRoot */
    #scrollTo(fromRoot) {
        this.scroller.scrollTop = this.#picture?.isIcicle ? fromRoot : -fromRoot;
    }

    /** @param {MouseEvent} event */
    #nodeUnder(event) {
        const bounds = this.canvas.getBoundingClientRect();
        const x = event.clientX - bounds.left;
        const fromEdge = this.#picture?.isIcicle
            ? event.clientY - bounds.top
            : bounds.bottom - event.clientY;
        const row = this.#rows[Math.floor((fromEdge + this.#scrolled()) / ROW_HEIGHT)];
        const covers = (/** @type {{x: number, width: number}} */ box) =>
            box.x <= x && x < box.x + box.width;
        // A crowd answers with its widest frame, so that nothing drawn is out of reach.
        return row?.boxes.find(covers)?.node ?? widestOf(row?.crowds.find(covers)?.nodes ?? []);
    }

    /** @param {PointerListener} listener */
    #listen(listener) {
        this.canvas.addEventListener("mousemove", (event) => {
            const node = this.#nodeUnder(event);
            this.#markHovered(node);
            listener.hover(node, event);
        });
        this.canvas.addEventListener("mouseleave", (event) => {
            this.#markHovered(null);
            listener.hover(null, event);
        });
        this.canvas.addEventListener("click", (event) => {
            const node = this.#nodeUnder(event);
            if (node) {
                listener.click(node, event);
            }
        });
        this.canvas.addEventListener("contextmenu", (event) => {
            const node = this.#nodeUnder(event);
            if (node) {
                event.preventDefault();
                listener.menu(node, event);
            }
        });
    }
}

/** @param {TreeNode[]} nodes */
function widestOf(nodes) {
    return nodes.length === 0
        ? null
        : nodes.reduce((widest, node) => (node.width > widest.width ? node : widest));
}
