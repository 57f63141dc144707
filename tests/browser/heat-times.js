/**
 * Prints the time that a heat page takes to open and to answer each kind of input, and what it says
 * was coarsened.
 *
 * usage: node heat-times.js PAGE
 */

import { pathToFileURL } from "node:url";

import { FlameDriver, launchChromium } from "./flame-driver.js";

/** Each adds to the view that the last one left. */
const STEPS = {
    select: "select=3600000-18000000",
    compare: "baseline=rest",
    search: "search=part12/",
    "zoom to an hour": "sight=3600000-7200000",
    threads: "view=threads",
    "open a pool": "toggle=pool-1-thread-*",
};

/** Runs in the page, so that the driver's own delays are not counted. */
function timeStep(parameter) {
    const start = performance.now();
    location.hash += `&${parameter}`;
    return new Promise((done) => {
        const whenPainted = () =>
            requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
        addEventListener("hashchange", whenPainted, { once: true });
    });
}

function print(name, milliseconds) {
    console.log(`  ${name.padEnd(28)} ${(milliseconds / 1000).toFixed(3).padStart(9)} s`);
}

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
await page.goto(pathToFileURL(process.argv[2]).href);
await new FlameDriver(page).waitUntilLoaded();
print("open", await page.evaluate(() => performance.now()));
for (const [name, parameter] of Object.entries(STEPS)) {
    print(name, await page.evaluate(timeStep, parameter));
}
console.log(`  ${await page.locator("#doubts span").allTextContents()}`);
await browser.close();
