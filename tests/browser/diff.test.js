/** prof-diff's page and picture: red and blue for what changed, and grey for noise. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { diff, openFile } from "./driver.js";
import { FlameDriver } from "./flame-driver.js";

/** With both sides shown, each of the four takes a quarter of the width. */
const run = (gone, grew, jumpy, level) =>
    `main;gone ${gone}\nmain;grew ${grew}\nmain;jumpy ${jumpy}\nmain;level ${level}\n`;
const BASE = [run(4000, 1000, 500, 2000), run(4010, 990, 1500, 1990), run(3990, 1010, 2500, 2010)];
const NEW = [run(0, 3000, 1500, 2020), run(0, 2990, 2500, 2000), run(0, 3010, 3500, 2010)];
const QUARTERS = [0.12, 0.37, 0.62, 0.87];

async function openDiff(baseRuns, newRuns, options = [], settings = {}) {
    const page = await openFile(diff(baseRuns, newRuns, "html", options), settings);
    const flame = new FlameDriver(page);
    await flame.waitUntilLoaded();
    return flame;
}

async function hues(flame, row, places) {
    const found = [];
    for (const across of places) {
        const { red, blue } = await flame.colorAt(row, across);
        found.push(red > blue + 60 ? "red" : blue > red + 60 ? "blue" : "grey");
    }
    return found;
}

test("a change is coloured only if it is beyond the spread of the runs", async () => {
    const flame = await openDiff(BASE, NEW);
    assert.deepEqual(await hues(flame, 2, QUARTERS), ["blue", "red", "grey", "grey"]);
    assert.equal((await flame.hover(2, 0.62)).Change, "+66.7%, within noise");
    assert.equal((await flame.hover(2, 0.37)).Change, "+200.0%");
    assert.match(await flame.text("#legend"), /Within noise/);
    assert.match(await flame.text("#trust"), /25,500 samples in 3 runs before/);
    assert.match(await flame.text(".finding"), /8,500 before, 7,510 after.*within noise/);
});

test("noisy callees do not hide a frame whose own cost grew", async () => {
    const runs = (own) => [100, 3000, 6000].map((callee) => `main ${own}\nmain;callee ${callee}\n`);
    const flame = await openDiff(runs(1000), runs(3000));
    assert.equal((await flame.hover(1, 0.5)).Change, "+49.6%");
    assert.match(readFileSync(diff(runs(1000), runs(3000), "svg"), "utf8"), /"more"><title>main/);
});

test("the switch shows either side, and the colours stay", async () => {
    const flame = await openDiff(BASE, NEW);
    await flame.press("Before");
    assert.equal(await flame.nameAt(2, 0.4), "gone");
    await flame.press("After");
    assert.equal(await flame.nameAt(2, 0.1), "grew");
    assert.deepEqual(await hues(flame, 2, [0.1, 0.6]), ["red", "grey"]);
});

test("a reversed graph and the table of methods are judged afresh", async () => {
    const spreadOut = (count) =>
        Array.from({ length: 20 }, (_, index) => `caller${index};leaf ${count}\n`).join("");
    for (const options of [[], ["--reverse"], ["--reverse", "--minwidth", "1"]]) {
        const flame = await openDiff([spreadOut(10)], [spreadOut(20)], options);
        if (options.length === 0) {
            assert.match((await flame.hover(2, 0.02)).Change, /within noise/);
            await flame.type("r");
        }
        assert.equal((await flame.hover(1, 0.5)).Change, "+100.0%");
        assert.match(await flame.text("#doubts"), /run-to-run noise is not known/);
        await flame.type("3");
        assert.deepEqual(await flame.texts("#methods .rose"), ["+100.0%", "+100.0%"]);
    }
});

test("the page and the picture agree on which frames changed", async () => {
    const NAMES = 24;
    const ladder = (count, step) =>
        Array.from(
            { length: NAMES },
            (_, index) => `f${10 + index} ${count + step * index}\n`,
        ).join("");
    const cases = [
        [[ladder(100, 0)], [ladder(100, 4)], []],
        [[ladder(100, 0)], [ladder(100, 9)], ["--share"]],
        [[ladder(990, 0), ladder(1010, 0), ladder(1050, 0)], [ladder(1000, 90)], []],
    ];
    for (const [baseRuns, newRuns, options] of cases) {
        const picture = readFileSync(diff(baseRuns, newRuns, "svg", options), "utf8");
        const changed = picture.match(/(?<=<g class="(more|less)"><title>)f\d+/g);
        assert.ok(changed.length > 0 && changed.length < NAMES);

        const settings = { fragment: "#view=methods", viewport: { width: 1200, height: 1200 } };
        const { page } = await openDiff(baseRuns, newRuns, options, settings);
        const marked = page.locator("#methods .row:has(.rose, .fell) .keyed");
        assert.deepEqual((await marked.allTextContents()).sort(), changed);
    }
});
