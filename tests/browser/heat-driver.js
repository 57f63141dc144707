/**
 * The heat page, seen from outside. A place on a drawing is given as the eye finds it: by how far
 * across and how far down it is, from 0 to 1.
 */

import { heat, openFile } from "./driver.js";
import { FlameDriver } from "./flame-driver.js";
import { Chunk } from "./heat-jfr.js";

export const START = "2025-03-01T12:00:00Z";
export const MINUTE = 60000;
const VIEWPORT = { width: 1200, height: 900 };

/** Two samples in every 20 ms: one that parses, and one that queries. */
export function steadyMinute(start = START) {
    const chunk = new Chunk(start, MINUTE);
    for (let time = 0; time < MINUTE; time += 20) {
        chunk.cpu(time + 3, "worker-1", "Main.main;Json.parse");
        chunk.cpu(time + 13, "worker-2", "Main.main;Table.query");
    }
    return chunk;
}

/** The middle of a cell, in the heatmap of one minute. */
export function cell(time) {
    return [(Math.floor(time / 1000) + 0.5) / 60, ((time % 1000) + 10) / 1000];
}

export async function openHeat(input, options = [], settings = {}) {
    return openHeatFile(heat(input, options), settings);
}

export async function openHeatFile(path, settings = {}) {
    const driver = new HeatDriver(await openFile(path, { viewport: VIEWPORT, ...settings }));
    await driver.waitUntilLoaded();
    return driver;
}

export class HeatDriver extends FlameDriver {
    async moveTo(selector, [across, down]) {
        await this.waitForPaint();
        const box = await this.page.locator(selector).boundingBox();
        await this.page.mouse.move(box.x + across * box.width, box.y + down * box.height);
    }

    async drag(selector, from, to = from) {
        await this.moveTo(selector, from);
        await this.page.mouse.down();
        await this.moveTo(selector, to);
        await this.page.mouse.up();
    }

    /** Returns the tooltip's heading and terms. */
    async describe(selector, place) {
        await this.moveTo(selector, place);
        return this.terms("#tooltip");
    }

    terms(selector) {
        return this.page.locator(selector).evaluate((element) => {
            const terms = Array.from(element.querySelectorAll("dt"), (term) => [
                term.textContent,
                term.nextSibling.textContent,
            ]);
            const name = element.querySelector(".name, h2 span")?.textContent;
            return element.hidden ? null : { name, ...Object.fromEntries(terms) };
        });
    }

    /** Returns "red", "green", "blue" or "magenta" for a strong colour, and otherwise "grey". */
    async hueAt(selector, [across, down]) {
        await this.waitForPaint();
        const [red, green, blue] = await this.page.locator(selector).evaluate(
            (canvas, [x, y]) => {
                const context = canvas.getContext("2d");
                return [...context.getImageData(x * canvas.width, y * canvas.height, 1, 1).data];
            },
            [across, down],
        );
        const strong = 40;
        if (Math.min(red, blue) > green + strong) {
            return "magenta";
        }
        const [first, second] = Object.entries({ red, green, blue }).sort((a, b) => b[1] - a[1]);
        return first[1] > second[1] + strong ? first[0] : "grey";
    }

    /** The middle of a row of the thread timeline. */
    async threadRow(row, across) {
        await this.waitForPaint();
        return [across, (row + 0.5) / (await this.threadLabels()).length];
    }

    threadLabels() {
        return this.texts("#thread-labels > * > :first-child");
    }

    /** The URL follows the wheel and the zoom keys once they rest. */
    waitForSight(text) {
        const hasSight = (url) => new URLSearchParams(url.hash.slice(1)).get("sight") === text;
        return this.page.waitForURL(hasSight, { waitUntil: "commit" });
    }
}
