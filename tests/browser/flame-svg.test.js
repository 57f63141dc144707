import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { openFile, report } from "./driver.js";

const PROFILE = `
main;parse 30
main;parse;read 30
main;render;org/example/graphics/VeryLongClassName.drawEverything 2
main;render 28
worker;read 10
`.trimStart();

/** Each visible frame's name, and its place in percent of the root's width. */
function places(page) {
    return page.locator("#frames g").evaluateAll((groups) => {
        const boxOf = (group) => group.querySelector("rect").getBoundingClientRect();
        const root = boxOf(groups[0]);
        const percent = (pixels) => Math.round((100 * pixels) / root.width);
        return groups
            .filter((group) => boxOf(group).width > 0)
            .map((group) => {
                const { left, right } = boxOf(group);
                const [name] = group.querySelector("title").textContent.split(" ");
                return `${name.slice(0, 6)} ${percent(left - root.left)}-${percent(right - root.left)}`;
            });
    });
}

const WHOLE = [
    "all 0-100",
    "main 0-90",
    "parse 0-60",
    "read 0-30",
    "render 60-90",
    "org/ex 60-62",
    "worker 90-100",
    "read 90-100",
];

test("the SVG is a whole picture without its script", async () => {
    const path = report(PROFILE, "svg");
    writeFileSync(path, readFileSync(path, "utf8").replace(/<script>.*<\/script>/s, ""));
    const page = await openFile(path);
    assert.equal(await page.locator("input").count(), 0);
    assert.deepEqual(await places(page), WHOLE);
});

test("a click zooms the SVG, and Escape resets it", async () => {
    for (const options of [[], ["--inverted"]]) {
        const page = await openFile(report(PROFILE, "svg", options));
        await page.locator("#frames rect").nth(4).click();
        assert.deepEqual(await places(page), [
            "all 0-100",
            "main 0-100",
            "render 0-100",
            "org/ex 0-7",
        ]);
        assert.equal(await page.locator("#frames text").nth(5).textContent(), "VeryLongC…");
        await page.keyboard.press("Escape");
        assert.deepEqual(await places(page), WHOLE);
    }
});

test("search in the SVG counts a sample once", async () => {
    const page = await openFile(report(PROFILE, "svg"));
    await page.locator("input").focus();
    await page.keyboard.type("parse|read");
    assert.equal(await page.locator("output").textContent(), "70.0% matched");
    assert.equal(await page.locator(".match").count(), 3);
});

test("names stay text in the SVG", async () => {
    const name = `]]></title><script>alert(1)</script> (x) & "é"`;
    const page = await openFile(report(`${name} 1\n`, "svg", ["--title", name]));
    assert.equal(await page.locator("#frames text").last().textContent(), name);
    assert.equal(await page.locator("#heading").textContent(), name);
});
