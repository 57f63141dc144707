import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { openFlame, recordingOfWaits, report } from "./driver.js";

const RECURSIVE = `
main;walk 10
main;walk;visit;walk 20
main;walk;visit;walk;visit;hash 40
main;load;hash 25
main;load;open 5
`.trimStart();

function perfSample(thread, tid, event, period, ...frames) {
    const lines = frames.map((frame) => `\t401000 ${frame}+0x10 (/bin/app)\n`);
    return `${thread} 100/${tid} 1.000000: ${period} ${event}:\n${lines.join("")}\n`;
}

const TWO_EVENTS = [
    perfSample("pool-1", 101, "cycles", 100, "add", "main"),
    perfSample("pool-1", 101, "cycles", 100, "add", "main"),
    perfSample("pool-2", 102, "cycles", 200, "multiply", "main"),
    perfSample("logger", 103, "cycles", 600, "write", "main"),
    perfSample("logger", 103, "page-faults", 7, "touch", "main"),
].join("");

async function openMethods(input, options) {
    const flame = await openFlame(input, options);
    await flame.press("Methods");
    return flame;
}

test("the table of methods counts a recursive sample once", async () => {
    for (const options of [[], ["--reverse"]]) {
        const flame = await openMethods(RECURSIVE, options);
        assert.deepEqual(await flame.rows("method-rows"), [
            "65 65 hash",
            "70 30 walk",
            "5 5 open",
            "100 0 main",
            "60 0 visit",
            "30 0 load",
        ]);
    }
});

test("a heading sorts the methods, and search narrows them", async () => {
    const flame = await openMethods(RECURSIVE);
    const names = () => flame.texts("#method-rows .name");
    await flame.press("Total");
    assert.deepEqual(await names(), ["main", "walk", "hash", "visit", "load", "open"]);
    await flame.press("Method");
    await flame.press("Method ▴");
    assert.deepEqual(await names(), ["walk", "visit", "open", "main", "load", "hash"]);
    await flame.page.fill("#search", "o");
    assert.deepEqual(await names(), ["open", "load"]);
});

test("a method shows its callers and callees, and a click follows them", async () => {
    const flame = await openFlame(RECURSIVE);
    await flame.click(2, 0.5);
    await flame.press("Callers and callees");
    assert.equal(await flame.text("#chosen-method"), "walk");
    assert.deepEqual(await flame.rows("callers"), ["70 main", "60 visit"]);
    assert.deepEqual(await flame.rows("callees"), ["60 visit"]);
    await flame.page.click("#callees .row");
    assert.deepEqual(await flame.rows("callees"), ["60 walk", "40 hash"]);
});

test("a kernel function stays apart from its namesake", async () => {
    const flame = await openMethods("a;memcpy 3\nb;memcpy_[k] 2\n");
    await flame.type("ArrowDown");
    assert.deepEqual((await flame.rows("method-rows")).slice(0, 2), ["3 3 memcpy", "2 2 memcpy"]);
    assert.deepEqual(await flame.rows("callers"), ["2 b"]);
});

test("a long table keeps few rows, and scrolls to its last", async () => {
    const lines = Array.from({ length: 20000 }, (_, index) => `f${index + 1} ${index + 1}\n`);
    const flame = await openMethods(lines.join(""));
    await flame.page.locator("#method-rows").evaluate((rows) => rows.scrollTo(0, 1e9));
    await flame.waitForPaint();
    const rows = await flame.rows("method-rows");
    assert.equal(rows.at(-1), "1 1 f1");
    assert.ok(rows.length < 50);
});

test("the call tree opens on its heavy branches, and folds by click or key", async () => {
    const flame = await openFlame(RECURSIVE);
    await flame.press("Call tree");
    const load = ["30 0 load", "25 25 hash", "5 5 open"];
    const walk = ["70 10 walk", "60 0 visit", "60 20 walk", "40 0 visit", "40 40 hash"];
    assert.deepEqual(await flame.rows("tree"), ["100 0 all", "100 0 main", ...walk, ...load]);
    await flame.page.locator("#tree .row").nth(2).click();
    assert.deepEqual((await flame.rows("tree")).slice(2), [walk[0], ...load]);
    await flame.type("ArrowDown", "ArrowLeft");
    assert.deepEqual((await flame.rows("tree")).slice(2), [walk[0], load[0]]);
});

test("--minwidth folds narrow frames, and leaves their callers' own cost true", async () => {
    const flame = await openFlame("a 50\na;b;c 2\na;d 3\na;e 45\n", ["--minwidth", "4"]);
    await flame.press("Call tree");
    assert.deepEqual(await flame.rows("tree"), [
        "100 0 all",
        "100 50 a",
        "45 45 e",
        "5 5 [narrow frames]",
    ]);
});

test("the page switches among events, and between totals and counts", async () => {
    const flame = await openMethods(TWO_EVENTS);
    assert.equal((await flame.rows("method-rows"))[0], "600 600 write");
    await flame.press("Samples");
    assert.equal((await flame.rows("method-rows"))[0], "2 2 add");
    await flame.page.selectOption("#event", "page-faults");
    assert.equal((await flame.rows("method-rows"))[0], "7 7 touch");
});

test("the page switches among waits, states, pauses and the holders of locks", async () => {
    const flame = await openMethods(recordingOfWaits());
    const expected = {
        sched: "[waiting for a CPU]",
        offcpu: "[no stack]",
        gc: "[GC pause]",
        safepoint: "[reaching a safepoint]",
        "lock holders": "[held by a]",
        "nativelock holders": "[unknown holder]",
    };
    for (const [event, frame] of Object.entries(expected)) {
        await flame.page.selectOption("#event", event);
        const rows = await flame.rows("method-rows");
        assert.ok(
            rows.some((row) => row.endsWith(frame)),
            `${event} has ${rows}`,
        );
    }
});

test("the thread filter offers pools and threads, with their shares", async () => {
    const flame = await openFlame(TWO_EVENTS);
    assert.deepEqual(await flame.texts("#thread option"), [
        "All 3 threads",
        "pool-* (2 threads, 40.0%)",
        "logger tid=103 (60.0%)",
        "pool-1 tid=101 (20.0%)",
        "pool-2 tid=102 (20.0%)",
    ]);
    await flame.page.selectOption("#thread", "pool-*");
    assert.equal((await flame.hover(0, 0.5)).Total, "400, 100.0%");
    await flame.page.selectOption("#thread", "pool-2 tid=102");
    assert.equal(await flame.nameAt(3, 0.5), "multiply");
});

test("threads stay at the root of a reversed graph", async () => {
    const pressed = await openFlame(TWO_EVENTS, ["--threads"]);
    await pressed.press("Reversed");
    for (const flame of [pressed, await openFlame(TWO_EVENTS, ["--threads", "--reverse"])]) {
        await flame.press("Call tree");
        assert.deepEqual((await flame.rows("tree")).slice(1, 5), [
            "600 0 logger",
            "600 0 [logger tid=103]",
            "600 600 write",
            "600 0 main",
        ]);
    }
});

test("a real recording's methods have the figures of prof-report's own table", async (context) => {
    if (!process.env.CORPUS) {
        context.skip("CORPUS is not set");
        return;
    }
    const recording = readFileSync(`${process.env.CORPUS}/jfr/jdk17-cpu-alloc-park.jfr.gz`);
    const flame = await openMethods(recording);
    const { functions } = JSON.parse(readFileSync(report(recording, "json"), "utf8"));
    const expected = functions.map(({ total, self, name }) => `${total} ${self} ${name}`);
    const rows = (await flame.rows("method-rows")).map((row) => row.replaceAll(",", ""));
    assert.ok(rows.length > 10);
    assert.deepEqual(
        rows.filter((row) => !expected.includes(row)),
        [],
    );

    await flame.page.selectOption("#event", "alloc");
    await flame.press("Graph");
    const { total } = JSON.parse(readFileSync(report(recording, "json", ["--alloc"]), "utf8"));
    const [amount, unit] = (await flame.hover(0, 0.5)).Total.split(/[ ,]/);
    const bytes = amount * { MiB: 2 ** 20, GiB: 2 ** 30 }[unit];
    assert.ok(Math.abs(bytes / total - 1) < 0.01, `${amount} ${unit} for ${total} bytes`);
});
