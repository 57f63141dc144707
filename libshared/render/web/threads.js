/** The choices of the thread filter: each thread, and each pool of threads named alike. */

/** @typedef {{name: string, weight: number, count: number}} ThreadChoice */

/**
 * "pool-1-thread-7 tid=4242" is in the pool "pool-*-thread-*".
 * @param {string} thread
 */
function poolOf(thread) {
    return thread.replace(/ tid=\d+$/, "").replace(/\d+/g, "*");
}

/**
 * Marks the threads that a choice stands for. The empty choice stands for all.
 * @param {string[]} threads
 * @param {string} choice
 */
export function chosenThreads(threads, choice) {
    return threads.map((name) => choice === "" || name === choice || poolOf(name) === choice);
}

/**
 * Lists the threads that have weight, and the pools of two or more, heaviest first.
 * @param {string[]} threads
 * @param {Int32Array} threadOfRow
 * @param {Float64Array} weightOfRow
 */
export function threadChoices(threads, threadOfRow, weightOfRow) {
    const weights = new Float64Array(threads.length);
    for (let row = 0; row < threadOfRow.length; row++) {
        weights[threadOfRow[row]] += weightOfRow[row];
    }
    const singles = threads
        .map((name, thread) => ({ name, weight: weights[thread], count: 1 }))
        .filter(({ name, weight }) => name !== "" && weight > 0);

    /** @type {Map<string, ThreadChoice>} */
    const pools = new Map();
    for (const thread of singles) {
        const name = poolOf(thread.name);
        const pool = pools.get(name) ?? { name, weight: 0, count: 0 };
        pool.weight += thread.weight;
        pool.count++;
        pools.set(name, pool);
    }

    return {
        threads: heaviestFirst(singles),
        pools: heaviestFirst(Array.from(pools.values()).filter(({ count }) => count > 1)),
        total: weights.reduce((sum, weight) => sum + weight, 0),
    };
}

/** @param {ThreadChoice[]} choices */
function heaviestFirst(choices) {
    return choices.sort((one, other) => other.weight - one.weight);
}
