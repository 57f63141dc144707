/** What each method cost, wherever it was called. Recursion never counts a sample twice. */

import { NO_KEY } from "prof/stacks.js";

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
    const methods = sumByName(stacks, nameCount, stacks.name, false);
    stacks.measures.forEach(({ self }, measure) => {
        const byName = new Float64Array(nameCount);
        for (let stack = 1; stack < self.length; stack++) {
            byName[stacks.name[stack]] += self[stack];
        }
        methods.forEach((method) => (method.selves[measure] = byName[method.name]));
    });
    return methods;
}

/**
 * The methods that call `method` directly, each with the cost of those calls.
 * @param {CallStacks} stacks
 * @param {number} nameCount
 * @param {number} method
 */
export function callersOf(stacks, nameCount, method) {
    const { name, caller } = stacks;
    const credited = name.map((own, stack) => (own === method ? name[caller[stack]] : NO_KEY));
    return sumByName(stacks, nameCount, credited, true);
}

/**
 * The methods that `method` calls directly, each with the cost of those calls.
 * @param {CallStacks} stacks
 * @param {number} nameCount
 * @param {number} method
 */
export function calleesOf(stacks, nameCount, method) {
    const { name, caller } = stacks;
    const credited = name.map((own, stack) => (name[caller[stack]] === method ? own : NO_KEY));
    return sumByName(stacks, nameCount, credited, false);
}

/**
 * @param {CallStacks} stacks
 * @param {number} nameCount
 * @param {Int32Array} credited By stack: the name that gets its total, or NO_KEY.
 * @param {boolean} creditsCallers
 */
function sumByName(stacks, nameCount, credited, creditsCallers) {
    /** @type {MethodCosts[]} */
    const byName = new Array(nameCount);
    for (const stack of stacks.outermost(credited, nameCount)) {
        const method = (byName[credited[stack]] ??= new MethodCosts(stacks, credited[stack]));
        for (let measure = 0; measure < stacks.measures.length; measure++) {
            method.totals[measure] += stacks.measures[measure].total[stack];
        }
        if (stacks.width.total[stack] > method.widest) {
            method.widest = stacks.width.total[stack];
            method.kind = stacks.kind[creditsCallers ? stacks.caller[stack] : stack];
        }
    }
    return byName.filter(Boolean);
}
