/** The sortable table of methods, and the callers and callees of the chosen one. */

import { cell, columnsFor } from "prof/columns.js";
import { rowLabel } from "prof/describe.js";
import { byId, create, span } from "prof/dom.js";
import { allMethods, calleesOf, callersOf } from "prof/method-costs.js";
import { GROUP_KIND } from "prof/kinds.js";
import { RowList } from "prof/row-list.js";

/** @typedef {import("prof/method-costs.js").MethodCosts} MethodCosts */
/** @typedef {import("prof/scene.js").Scene} Scene */

/**
 * @typedef {object} MethodState
 * @property {string} method Its key.
 * @property {string} sort A column's id or "name". A "-" in front turns the order over.
 */

const SIDES = [
    { id: "callers", find: callersOf },
    { id: "callees", find: calleesOf },
];

export class MethodTable {
    /** @type {Scene | null} */
    #scene = null;
    /** @type {MethodCosts[]} */
    #methods = [];
    #sort = "";
    /** @type {MethodCosts | undefined} */
    chosen;

    /** @param {(changes: Partial<MethodState>) => void} go */
    constructor(go) {
        this.go = go;
        this.list = this.#makeList("method-rows", true);
        this.sides = SIDES.map((side) => ({ ...side, list: this.#makeList(side.id, false) }));
    }

    /**
     * @param {Scene} scene
     * @param {MethodState} state
     */
    show(scene, { method, sort }) {
        const previous = this.#scene;
        this.#scene = scene;
        const isNew = previous?.tree.stacks !== scene.tree.stacks;
        if (isNew) {
            this.#methods = allMethods(scene.tree.stacks, scene.names.length);
        }
        if (isNew || previous.search !== scene.search || sort !== this.#sort) {
            this.#sort = sort;
            this.#showHeadings(scene);
            this.list.scroller.scrollTop = 0;
            this.list.show(this.#sorted(scene));
        }
        const named = this.#methods.find(({ name }) => scene.event.keys[name] === method);
        this.#choose(scene, named ?? this.list.items[0]);
    }

    /**
     * @param {Scene} scene
     * @param {MethodCosts | undefined} method
     */
    #choose({ tree, names }, method) {
        this.chosen = method;
        if (method) {
            this.list.reveal(method);
        }
        byId("chosen-method").textContent = method ? names[method.name] : "No method matches";
        const { measure } = tree.stacks;
        for (const { list, find } of this.sides) {
            const methods = method ? find(tree.stacks, names.length, method.name) : [];
            list.show(methods.sort((one, other) => other.total(measure) - one.total(measure)));
        }
    }

    /** @param {Scene} scene */
    #sorted(scene) {
        const methods = this.#methods.filter(
            ({ name, kind }) => kind !== GROUP_KIND && scene.search?.nameMatches[name] !== 0,
        );
        const columns = columnsFor(scene);
        const column = columns.find(({ id }) => id === this.#sort.replace("-", ""));
        // The list comes in the order of names, and sorting is stable.
        if (column) {
            const [total] = columns;
            methods.sort(
                (one, other) =>
                    column.value(other) - column.value(one) ||
                    total.value(other) - total.value(one),
            );
        }
        return this.#sort.startsWith("-") ? methods.reverse() : methods;
    }

    /** @param {Scene} scene */
    #showHeadings(scene) {
        const headings = [...columnsFor(scene), { id: "name", label: "Method" }];
        const buttons = headings.map(({ id, label }) => {
            const button = create("button", { className: id === "name" ? id : "figure" }, label);
            button.onclick = () => this.go({ sort: this.#sort === id ? `-${id}` : id });
            if (this.#sort.replace("-", "") === id) {
                const ascends = (id === "name") === (this.#sort === id);
                button.append(span("order", ascends ? " ▴" : " ▾"));
            }
            return button;
        });
        byId("method-headings").replaceChildren(...buttons);
    }

    /**
     * @param {string} id
     * @param {boolean} isMain
     * @returns {RowList<MethodCosts>}
     */
    #makeList(id, isMain) {
        return new RowList(byId(id), (methods) => methods.map((each) => this.#row(each, isMain)));
    }

    /**
     * @param {MethodCosts} method
     * @param {boolean} isMain
     */
    #row(method, isMain) {
        const scene = /** @type {Scene} */ (this.#scene);
        const fullName = scene.names[method.name];
        const name = cell("name", rowLabel(method.kind, fullName));
        name.title = fullName;
        const columns = columnsFor(scene).slice(0, isMain ? undefined : 1);
        const figures = columns.map((column) => column.cell(method));
        const row = create("div", { className: "row", role: "row" }, ...figures, name);
        row.ariaSelected = String(method === this.chosen);
        row.onclick = () => this.go({ method: scene.event.keys[method.name] });
        return row;
    }
}
