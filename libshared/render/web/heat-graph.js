/** The flame graph of the selected time, or its difference from the baseline. */

import { costsOf, formatMeasured, swatch, tooltipContent } from "prof/describe.js";
import { byId, span } from "prof/dom.js";
import { FlameGraph } from "prof/flame-graph.js";
import { formatShare } from "prof/format.js";
import { tip } from "prof/heat-canvas.js";
import { profileOfRanges } from "prof/heat-scene.js";
import { paletteFor } from "prof/palette.js";
import { formatPath } from "prof/paths.js";
import { literalPattern } from "prof/pattern.js";
import { reversal, sceneMaker } from "prof/scene.js";

/** @typedef {import("prof/heat-range.js").Range} Range */
/** @typedef {import("prof/scene.js").Scene} Scene */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/** The shared renderer speaks of before and after. Here a baseline may well be the later. */
const WORDS = new Map([
    ["Before", "Scaled baseline"],
    ["After", "Selection"],
    ["More than before", "More in the selection"],
    ["Less than before", "Less in the selection"],
]);

export class RangeGraph {
    /** @type {Scene | null} */
    #scene = null;
    /** @type {{subject: string, makeScene: ReturnType<typeof sceneMaker>} | null} */
    #weighed = null;

    /**
     * @param {import("prof/heat-state.js").HeatLocation} location
     * @param {import("prof/popups.js").Popups} popups
     */
    constructor(location, popups) {
        this.location = location;
        this.popups = popups;
        this.graph = new FlameGraph(byId("graph"), {
            hover: (node, event) => this.#hover(node, event),
            click: (node) => this.#zoomTo(node),
            menu: (node, event) => popups.showMenu(this.#commandsFor(node), event),
        });
        byId("reset").onclick = () => location.go({ zoom: "" });
        byId("reverse").onclick = () => this.reverse();
    }

    reverse() {
        this.location.go(reversal(this.location.current));
    }

    /** @param {import("prof/heat-state.js").Choices} choices */
    show(choices) {
        const { direction, layout, zoom, search } = this.location.current;
        const fixed = { event: "", measure: "", thread: "", hide: [] };
        const scene = this.#sceneMakerFor(choices)({ ...fixed, direction, zoom, search });
        const palette = paletteFor(scene);
        const isEmpty = scene.tree.root.width === 0;
        document.body.dataset.view = isEmpty ? "message" : "graph";
        const place = choices.selection ? "range" : "recording";
        byId("message").textContent =
            `This ${place} has nothing of the event "${scene.event.name}".`;
        byId("reset").hidden = scene.zoomed === scene.tree.root;
        byId("reverse").ariaPressed = String(scene.tree.isReversed);

        if (scene.tree.stacks !== this.#scene?.tree.stacks) {
            const keys = palette.legend().map(({ className, label }) => {
                return swatch(className, WORDS.get(label) ?? label);
            });
            byId("legend").replaceChildren(...keys);
        }
        this.#scene = scene;
        this.#showFigures(scene);
        this.graph.show({ ...scene, palette, isIcicle: layout === "icicle" });
    }

    /** @param {import("prof/heat-state.js").Choices} choices */
    #sceneMakerFor({ recording, track, selection, compared }) {
        const subject = JSON.stringify([recording.tracks.indexOf(track), selection, compared]);
        if (this.#weighed?.subject !== subject) {
            const range = selection ?? track.widen(recording.whole);
            const profile = profileOfRanges(recording, track, range, compared);
            this.#weighed = { subject, makeScene: sceneMaker(profile) };
        }
        return this.#weighed.makeScene;
    }

    /** @param {Scene} scene */
    #showFigures(scene) {
        const { search, tree, zoomed, measure, event } = scene;
        const costs = event.comparison || zoomed.parent ? termsOf(scene, zoomed) : [];
        const figures = costs.map(([term, value]) => span("", `${term} ${value}`));
        byId("selected-name").textContent = scene.names[zoomed.name];
        byId("selected-costs").replaceChildren(...figures);
        if (costs.length === 0) {
            byId("selected-costs").append(span("", formatMeasured(zoomed.width, measure)));
        }
        const share = search && formatShare(search.weight, tree.root.width);
        byId("matched").textContent = search?.weight === 0 ? "not in the graph" : share;
        byId("search-results").hidden = !search;
    }

    /**
     * @param {TreeNode | null} node
     * @param {MouseEvent} event
     */
    #hover(node, event) {
        const scene = this.#scene;
        if (!node || !scene || this.popups.isMenuOpen) {
            this.popups.hideTooltip();
        } else if (scene.event.comparison) {
            this.popups.showTooltip(tip(scene.names[node.name], termsOf(scene, node)), event);
        } else {
            this.popups.showTooltip(tooltipContent(scene, node), event);
        }
    }

    /** @param {TreeNode} node */
    #zoomTo(node) {
        this.location.go({ zoom: formatPath(node.path(), this.#scene?.event.keys ?? []) });
    }

    /**
     * @param {TreeNode} node
     * @returns {import("prof/popups.js").Command[]}
     */
    #commandsFor(node) {
        const name = this.#scene?.names[node.name] ?? "";
        const find = () => this.location.go({ search: `^${literalPattern(name)}$` });
        const copy = {
            label: "Copy name",
            key: "",
            run: () => navigator.clipboard.writeText(name),
        };
        return [
            { label: "Zoom", key: "", run: () => this.#zoomTo(node) },
            ...(node.parent ? [{ label: "Show when it occurs", key: "", run: find }] : []),
            // A page that is served without TLS has no clipboard.
            ...(navigator.clipboard ? [copy] : []),
        ];
    }
}

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 * @returns {[string, string][]}
 */
function termsOf(scene, node) {
    return costsOf(scene, node).map(([term, value]) => [WORDS.get(term) ?? term, value]);
}
