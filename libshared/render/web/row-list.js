/** A scrolling list of any length. Only the rows in sight exist as elements. */

import { create } from "prof/dom.js";

/** The style sheet gives rows this height. */
const ROW_HEIGHT = 24;

/** @template Item */
export class RowList {
    /** @type {Item[]} */
    items = [];

    /**
     * @param {HTMLElement} scroller
     * @param {(items: Item[]) => HTMLElement[]} makeRows
     */
    constructor(scroller, makeRows) {
        this.scroller = scroller;
        this.makeRows = makeRows;
        this.content = create("div", { className: "rows", role: "presentation" });
        scroller.append(this.content);
        scroller.addEventListener("scroll", () => this.draw());
        new ResizeObserver(() => this.draw()).observe(scroller);
    }

    /** @param {Item[]} items */
    show(items) {
        this.items = items;
        this.content.style.height = `${items.length * ROW_HEIGHT}px`;
        this.content.style.paddingTop = "0";
        this.content.replaceChildren();
        this.draw();
    }

    /** @param {Item} item */
    reveal(item) {
        const top = Math.max(this.items.indexOf(item), 0) * ROW_HEIGHT;
        const earliest = top + ROW_HEIGHT - this.scroller.clientHeight;
        this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, earliest), top);
        this.draw();
    }

    /**
     * The item `distance` rows from another, stopping at the ends.
     * @param {Item | undefined} item
     * @param {number} distance
     * @returns {Item | undefined}
     */
    neighbour(item, distance) {
        const index = item === undefined ? 0 : this.items.indexOf(item) + distance;
        return this.items[Math.min(Math.max(index, 0), this.items.length - 1)];
    }

    draw() {
        const first = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
        const count = Math.ceil(this.scroller.clientHeight / ROW_HEIGHT) + 1;
        this.content.style.paddingTop = `${first * ROW_HEIGHT}px`;
        this.content.replaceChildren(...this.makeRows(this.items.slice(first, first + count)));
    }
}
