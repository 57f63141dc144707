import assert from "node:assert/strict";
import { test } from "node:test";

import { MINUTE, START, openHeat, steadyMinute } from "./heat-driver.js";
import { Chunk } from "./heat-jfr.js";

test("a thread's row is coloured by state, and a click shows the stack", async () => {
    const chunk = new Chunk(START, MINUTE);
    for (let time = 0; time < 30000; time += 10) {
        chunk.cpu(time, "main", "Main.main;Json.parse");
    }
    chunk.lock(30000, "main", "Main.main;Cache.get", "Cache", 15000);
    const page = await openHeat(chunk.finish(), ["--timeline", "--utc"]);
    assert.equal(await page.hueAt("#spans", [0.25, 0.5]), "green");
    assert.equal(await page.hueAt("#spans", [0.6, 0.5]), "red");
    assert.equal(await page.hueAt("#spans", [0.9, 0.5]), "grey");

    await page.drag("#spans", [0.6, 0.5]);
    assert.deepEqual(await page.terms("#details"), {
        name: "main tid=1",
        State: "Blocked on a lock",
        Start: "12:00:30.000",
        Length: "15 s",
    });
    assert.deepEqual(await page.texts("#details li"), ["Cache", "Cache.get", "Main.main"]);
    await page.type("ArrowLeft");
    assert.deepEqual(await page.texts("#details li"), ["Json.parse", "Main.main"]);
    await page.page.fill("#search", "Cache");
    assert.equal(await page.hueAt("#spans", [0.6, 0.5]), "magenta");
});

test("thousands of threads are one row, which opens, scrolls and is filtered", async () => {
    const chunk = new Chunk(START, MINUTE);
    for (let index = 1; index <= 3000; index++) {
        const length = index <= 1000 ? 40000 : 20000;
        chunk.lock(0, `http-${index}`, `Main.main;Task.number${index}`, "Cache", length);
    }
    chunk.cpu(100, "main", "Main.main");
    const page = await openHeat(chunk.finish(), ["--timeline"]);
    assert.deepEqual(await page.threadLabels(), ["http-*", "main"]);
    const blockedAt = async (across) =>
        (await page.describe("#spans", await page.threadRow(0, across)))["Blocked on a lock"];
    assert.equal(await blockedAt(0.2), "3,000 threads");
    assert.equal(await blockedAt(0.5), "1,000 threads");

    await page.page.getByRole("button", { name: "http-*" }).click();
    assert.deepEqual((await page.threadLabels()).slice(0, 3), ["http-*", "http-1", "http-2"]);
    await page.page.locator("#threads").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await page.waitForPaint();
    const labels = await page.threadLabels();
    assert.deepEqual(labels.slice(-2), ["http-3000", "main"]);
    assert.ok(labels.length < 30);

    await page.page.fill("#thread-filter", "-1234$");
    await page.drag("#spans", await page.threadRow(0, 0.2));
    assert.ok((await page.texts("#details li")).includes("Task.number1234"));
});

test("stalls are listed and marked, and choosing one selects its time", async () => {
    const chunk = steadyMinute();
    [15000, 30000, 45000].forEach((time) => chunk.pause(time, 400));
    const page = await openHeat(chunk.finish(), ["--utc"]);
    assert.match(await page.text(".stall-group"), /^GC pause: 3 times, about 400 ms, every 15 s/);
    assert.equal((await page.describe("#stalls", [30.2 / 60, 0.5])).Start, "12:00:30.000");
    assert.equal(await page.describe("#stalls", [25 / 60, 0.5]), null);

    assert.ok((await page.texts("#lanes button")).includes("gc1.2 s"));

    await page.drag("#stalls", [30.2 / 60, 0.5]);
    assert.equal(await page.text("#selection-text"), "12:00:30.000 – 12:00:30.400, 400 ms");
    assert.equal((await page.terms("#details")).name, "GC pause of 400 ms");
    assert.match(await page.text("#details code"), /^prof-report .*--from/);
    assert.equal(await page.hueAt("#stalls", [30.2 / 60, 0.5]), "blue");
    await page.type("n");
    assert.equal((await page.terms("#details")).Start, "12:00:45.000");
});
