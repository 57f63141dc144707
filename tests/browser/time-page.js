/**
 * Prints the median time that a flame graph page takes to open, and to answer each kind of input.
 *
 * usage: node time-page.js PAGE ROUNDS
 */

import { pathToFileURL } from "node:url";

import { FlameDriver, launchChromium } from "./flame-driver.js";

const ACTIONS = {
    "zoom in": (flame) => flame.click(4, 0.3),
    "zoom in further": (flame) => flame.click(10, 0.6),
    "zoom out": (flame) => flame.type("0"),
    search: (flame) => flame.page.fill("#search", "Part12\\."),
    "next match": (flame) => flame.type("Enter"),
    "clear the search": (flame) => flame.type("Escape"),
    reverse: (flame) => flame.type("r"),
    "call tree": (flame) => flame.type("2"),
    methods: (flame) => flame.type("3"),
};

/** Runs in the page, so that the driver's own delays are not counted. */
function timeInputs() {
    for (const type of ["click", "keydown", "input"]) {
        const watch = ({ timeStamp }) => {
            globalThis.untilPainted = new Promise((done) =>
                requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp))),
            );
        };
        addEventListener(type, watch, { capture: true });
    }
}

async function timeOneVisit(browser, path) {
    const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
    const flame = new FlameDriver(page);
    await page.goto(pathToFileURL(path).href);
    await flame.waitUntilLoaded();
    const times = { open: await page.evaluate(() => performance.now()) };

    await page.evaluate(timeInputs);
    for (const [name, act] of Object.entries(ACTIONS)) {
        const before = page.url();
        await act(flame);
        times[name] = await page.evaluate(() => globalThis.untilPainted);
        await page.waitForURL((url) => url.href !== before, { waitUntil: "commit" });
    }
    await page.close();
    return times;
}

const [path, rounds] = process.argv.slice(2);
const browser = await launchChromium();
const visits = [];
while (visits.length < Number(rounds)) {
    visits.push(await timeOneVisit(browser, path));
}
await browser.close();

for (const name of Object.keys(visits[0])) {
    const sorted = visits.map((times) => times[name]).sort((one, other) => one - other);
    const seconds = sorted[Math.floor(sorted.length / 2)] / 1000;
    console.log(`  ${name.padEnd(28)} ${seconds.toFixed(3).padStart(9)} s`);
}
