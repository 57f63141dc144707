/** The tree as an outline, with the heaviest branch first. */

import { cell, columnsFor } from "prof/columns.js";
import { rowLabel } from "prof/describe.js";
import { byId, create, span } from "prof/dom.js";
import { RowList } from "prof/row-list.js";

/** @typedef {import("prof/scene.js").Scene} Scene */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/** Branches with this share of the top row are open at first. */
const OPEN_SHARE = 0.1;

export class CallTree {
    /** @type {Scene | null} */
    #scene = null;
    /** @type {Set<TreeNode>} */
    #open = new Set();
    /** @type {TreeNode | null} */
    #selected = null;

    /** @param {import("prof/flame-graph.js").PointerListener} listener */
    constructor(listener) {
        this.listener = listener;
        /** @type {RowList<TreeNode>} */
        this.list = new RowList(byId("tree-rows"), (nodes) => this.#rows(nodes));
    }

    /** @param {Scene} scene */
    show(scene) {
        if (scene.zoomed !== this.#scene?.zoomed) {
            this.#open = new Set([scene.zoomed]);
            // A set's iterator also visits what is added on the way.
            for (const node of this.#open) {
                scene.tree
                    .children(node)
                    .filter((child) => child.width >= scene.zoomed.width * OPEN_SHARE)
                    .forEach((child) => this.#open.add(child));
            }
            this.list.scroller.scrollTop = 0;
        }
        this.#scene = scene;
        const headings = columnsFor(scene).map(({ label }) => span("figure", label));
        byId("tree-headings").replaceChildren(...headings, span("name", "Frame"));
        this.#list();
    }

    /** @param {TreeNode | null} node */
    select(node) {
        this.#selected = node;
        if (!node) {
            this.list.draw();
            return;
        }
        for (let above = node.parent; above; above = above.parent) {
            this.#open.add(above);
        }
        this.#list();
        this.list.reveal(node);
    }

    /**
     * Returns the node that an arrow key leads to, and opens or closes a branch on the way.
     * @param {TreeNode} node
     * @param {string} key
     */
    step(node, key) {
        const isOpen = this.#open.has(node) && this.#hasChildren(node);
        if (key === (isOpen ? "ArrowLeft" : "ArrowRight")) {
            this.#toggle(node);
            return node;
        }
        if (key === "ArrowLeft") {
            return node === this.#scene?.zoomed ? node : node.parent;
        }
        return this.list.neighbour(node, key === "ArrowUp" ? -1 : 1);
    }

    /** @param {TreeNode} node */
    #hasChildren(node) {
        return Boolean(this.#scene?.tree.children(node).length);
    }

    /** @param {TreeNode} node */
    #toggle(node) {
        if (!this.#open.delete(node)) {
            this.#open.add(node);
        }
        this.#list();
    }

    #list() {
        const scene = /** @type {Scene} */ (this.#scene);
        const nodes = [];
        const pending = [scene.zoomed];
        for (let node = pending.pop(); node; node = pending.pop()) {
            nodes.push(node);
            if (this.#open.has(node)) {
                const children = scene.tree.children(node).slice().reverse();
                children.sort((one, other) => one.width - other.width);
                children.forEach((child) => pending.push(child));
            }
        }
        this.list.show(nodes);
    }

    /** @param {TreeNode[]} nodes */
    #rows(nodes) {
        // Indents count from the shallowest row in sight, so deep stacks stay on the screen.
        const shallowest = Math.min(...nodes.map(({ depth }) => depth));
        return nodes.map((node) => this.#row(node, node.depth - shallowest));
    }

    /**
     * @param {TreeNode} node
     * @param {number} indent
     */
    #row(node, indent) {
        const scene = /** @type {Scene} */ (this.#scene);
        const { tree, names, search, zoomed } = scene;
        /** @type {import("prof/columns.js").Costs} */
        const costs = {
            total: (measure) => tree.total(node, tree.stacks.measures[measure]),
            self: (measure) => tree.self(node, tree.stacks.measures[measure]),
        };
        const label = rowLabel(tree.kinds(node)[0][0], names[node.name]);
        label.classList.toggle("found", search?.matches(node) ?? false);
        const name = cell("name", span("twisty"), label);
        name.title = names[node.name];
        name.style.setProperty("--indent", String(indent));

        const figures = columnsFor(scene).map((column) => column.cell(costs));
        const row = create("div", { className: "row", role: "row" }, ...figures, name);
        row.ariaLevel = String(node.depth - zoomed.depth + 1);
        row.ariaSelected = String(node === this.#selected);
        row.ariaExpanded = this.#hasChildren(node) ? String(this.#open.has(node)) : null;
        row.onclick = (event) => {
            this.#toggle(node);
            this.listener.click(node, event);
        };
        row.oncontextmenu = (event) => {
            event.preventDefault();
            this.listener.menu(node, event);
        };
        return row;
    }
}
