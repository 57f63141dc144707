/** What each method cost, wherever it was called. Recursion never counts a sample twice. */

import { NO_KEY, ROOT } from "prof/stacks.js";

/** @typedef {import("prof/stacks.js").CallStacks} CallStacks */

export class MethodCosts {
    /**
     * @param {CallStacks} stacks
     * @param {number} name
     */
    constructor(stacks, name) {
        this.name = name;
        /** The kind at the place where it is widest. */
        this.kind = 0;
        this.widest = 0;
        this.totals = stacks.measures.map(() => 0);
        this.selves = stacks.measures.map(() => 0);
    }

    /** @param {number} measure */
    total(measure) {
        return this.totals[measure];
    }

    /** @param {number} measure */
    self(measure) {
        return this.selves[measure];
    }
}

/**
 * @param {CallStacks} stacks
 * @param {number} nameCount
 */
export function allMethods(stacks, nameCount) {
    const byName = sumByName(stacks, nameCount, (stack) => stack);
    stacks.measures.forEach(({ self }, measure) => {
        for (let stack = 1; stack < self.length; stack++) {
            const method = self[stack] > 0 ? byName.get(stacks.name[stack]) : undefined;
            if (method) {
                method.selves[measure] += self[stack];
            }
        }
    });
    return Array.from(byName.values());
}

/**
 * The methods that call `name` directly, each with the cost of those calls.
 * @param {CallStacks} stacks
 * @param {number} nameCount
 * @param {number} name
 */
export function callersOf(stacks, nameCount, name) {
    const byName = sumByName(stacks, nameCount, (stack) =>
        stacks.name[stack] === name ? stacks.caller[stack] : ROOT,
    );
    return Array.from(byName.values());
}

/**
 * The methods that `name` calls directly, each with the cost of those calls.
 * @param {CallStacks} stacks
 * @param {number} nameCount
 * @param {number} name
 */
export function calleesOf(stacks, nameCount, name) {
    const byName = sumByName(stacks, nameCount, (stack) =>
        stacks.name[stacks.caller[stack]] === name ? stack : ROOT,
    );
    return Array.from(byName.values());
}

/**
 * @param {CallStacks} stacks
 * @param {number} nameCount
 * @param {(stack: number) => number} creditedTo The stack whose name gets this one's total, or ROOT.
 */
function sumByName(stacks, nameCount, creditedTo) {
    /** @type {Map<number, MethodCosts>} */
    const byName = new Map();
    const nameOf = (/** @type {number} */ stack) => {
        const credited = creditedTo(stack);
        return credited === ROOT ? NO_KEY : stacks.name[credited];
    };
    stacks.visitOutermost(nameCount, nameOf, (stack, name) => {
        let method = byName.get(name);
        if (!method) {
            method = new MethodCosts(stacks, name);
            byName.set(name, method);
        }
        for (let measure = 0; measure < stacks.measures.length; measure++) {
            method.totals[measure] += stacks.measures[measure].total[stack];
        }
        if (stacks.width.total[stack] > method.widest) {
            method.widest = stacks.width.total[stack];
            method.kind = stacks.kind[creditedTo(stack)];
        }
    });
    return byName;
}
