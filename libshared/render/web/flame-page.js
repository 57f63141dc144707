/** The flame graph page: it joins the state in the URL, the controls and the three views. */

import { CallTree } from "prof/call-tree.js";
import { costsOf, tooltipContent } from "prof/describe.js";
import { byId, span, typedById } from "prof/dom.js";
import { FlameGraph } from "prof/flame-graph.js";
import { formatShare } from "prof/format.js";
import { frameCommands, zoomTo } from "prof/frame-commands.js";
import { listenForKeys } from "prof/keyboard.js";
import { LocationState } from "prof/location.js";
import { MethodTable } from "prof/methods.js";
import { paletteFor } from "prof/palette.js";
import { Popups, commandButton } from "prof/popups.js";
import { loadProfile } from "prof/profile.js";
import { sceneMaker } from "prof/scene.js";
import { MAX_LISTED_MATCHES } from "prof/search.js";
import { applyTheme, onSystemTheme, otherTheme } from "prof/theme.js";
import { Toolbar } from "prof/toolbar.js";

/** @typedef {import("prof/tree.js").TreeNode} TreeNode */
/** @typedef {ReturnType<typeof initialState>} PageState */

const VIEWS = ["graph", "tree", "methods"];

/** @param {import("prof/profile.js").Profile} profile */
function initialState(profile) {
    return {
        view: "graph",
        layout: profile.isInverted ? "icicle" : "flame",
        direction: profile.isReversed ? "reversed" : "forward",
        event: profile.events[0].name,
        measure: "",
        thread: "",
        search: profile.highlight,
        method: "",
        sort: "self",
        theme: "",
        hide: /** @type {string[]} */ ([]),
        zoom: "",
    };
}

class FlamePage {
    /** @type {TreeNode | null} */
    selected = null;
    /** @type {TreeNode | null} */
    hovered = null;

    /** @param {import("prof/profile.js").Profile} profile */
    constructor(profile) {
        this.location = new LocationState(initialState(profile), () => this.render());
        this.makeScene = sceneMaker(profile);
        this.scene = this.makeScene(this.location.current);
        this.toolbar = new Toolbar(profile, this.location);
        this.popups = new Popups();
        this.graph = new FlameGraph(byId("graph"), this.#pointerListener(true));
        this.tree = new CallTree(this.#pointerListener(false));
        this.methods = new MethodTable((changes) => this.location.go(changes));

        this.#listen();
        this.render();
    }

    get view() {
        return VIEWS.find((view) => view === this.location.current.view) ?? VIEWS[0];
    }

    render() {
        const state = this.location.current;
        const previous = this.scene;
        const scene = (this.scene = this.makeScene(state));
        const palette = paletteFor(scene);
        const isEmpty = scene.tree.root.width === 0;
        this.hovered = null;
        this.popups.hideTooltip();
        applyTheme(state.theme);
        document.body.dataset.view = isEmpty ? "message" : this.view;
        document.body.classList.toggle("comparison", scene.event.comparison !== null);
        byId("message").textContent =
            scene.event.stack.length === 0
                ? "This profile holds no samples."
                : "No samples are left. Choose other threads, or show what is hidden.";
        typedById("reset", HTMLButtonElement).hidden = scene.zoomed === scene.tree.root;
        this.toolbar.show(scene, palette);

        if (scene.zoomed !== previous.zoomed) {
            this.selected = null;
        }
        // Before the view, which fits itself to the room that the footer leaves.
        this.#showSelected();
        if (this.view === "graph") {
            this.graph.show({ ...scene, palette, isIcicle: state.layout === "icicle" });
        } else if (this.view === "tree") {
            this.tree.show(scene);
        } else {
            this.methods.show(scene, state);
        }
        this.select(this.selected);
    }

    /** @param {TreeNode | null} node */
    select(node) {
        this.selected = node;
        this.#showSelected();
        if (this.view !== "methods") {
            (this.view === "graph" ? this.graph : this.tree).select(node);
        }
    }

    #showSelected() {
        const { scene } = this;
        const node = this.selected ?? scene.zoomed;
        const costs = costsOf(scene, node).map(([term, value]) => span("", `${term} ${value}`));
        byId("selected-name").textContent = byId("selected-name").title = scene.names[node.name];
        byId("selected-costs").replaceChildren(...costs);
        byId("commands").replaceChildren(...this.#commandsFor(node).map(commandButton));
        byId("hint").hidden = node.parent !== null;

        const share = scene.search && formatShare(scene.search.weight, scene.tree.root.width);
        byId("matched").textContent = scene.search?.weight === 0 ? "no match" : share;
        byId("match-number").textContent = this.#matchNumber(node);
        byId("search-results").hidden = !scene.search;
    }

    /** @param {TreeNode} node */
    #matchNumber(node) {
        const { search } = this.scene;
        const matches = search?.matches(node) ? search.widest() : [];
        const count =
            matches.length > MAX_LISTED_MATCHES ? `${MAX_LISTED_MATCHES}+` : matches.length;
        return matches.includes(node) ? `${matches.indexOf(node) + 1} of ${count}` : "";
    }

    /** @param {TreeNode} node */
    #commandsFor(node) {
        return frameCommands(this.location, this.scene, node);
    }

    /** @param {number} distance */
    #goToMatch(distance) {
        if (this.view === "methods") {
            this.#goToMethod(distance);
            return;
        }
        const matches = this.scene.search?.widest().slice(0, MAX_LISTED_MATCHES) ?? [];
        const current = matches.indexOf(this.selected ?? this.scene.zoomed);
        const match = matches.at(
            (Math.max(current, distance > 0 ? -1 : 0) + distance) % matches.length,
        );
        if (match) {
            zoomTo(this.location, this.scene, this.view === "graph" ? match : this.scene.tree.root);
            this.select(match);
        }
    }

    /** @param {number} distance */
    #goToMethod(distance) {
        const method = this.methods.list.neighbour(this.methods.chosen, distance);
        if (method) {
            this.location.amend({ method: this.scene.event.keys[method.name] });
        }
    }

    /** @param {string} key */
    #step(key) {
        if (this.view === "methods") {
            this.#goToMethod({ ArrowUp: -1, ArrowDown: 1 }[key] ?? 0);
            return;
        }
        const from = this.selected ?? this.scene.zoomed;
        this.hovered = null;
        this.popups.hideTooltip();
        this.select((this.view === "graph" ? this.graph : this.tree).step(from, key) ?? from);
    }

    /**
     * @param {boolean} clickZooms
     * @returns {import("prof/flame-graph.js").PointerListener}
     */
    #pointerListener(clickZooms) {
        const menu = (/** @type {TreeNode} */ node, /** @type {MouseEvent} */ event) => {
            // On macOS, Ctrl-click arrives as a request for the menu.
            if (event.ctrlKey) {
                this.#runCommand(node, "x");
            } else if (node.parent) {
                this.select(node);
                this.popups.showMenu(this.#commandsFor(node), event);
            }
        };
        return {
            menu,
            hover: (node, event) => {
                this.hovered = this.popups.isMenuOpen ? null : node;
                if (this.hovered) {
                    this.popups.showTooltip(tooltipContent(this.scene, this.hovered), event);
                } else {
                    this.popups.hideTooltip();
                }
            },
            click: (node, event) => {
                if (event.ctrlKey || event.altKey || event.metaKey) {
                    this.#runCommand(node, "x");
                } else if (clickZooms) {
                    zoomTo(this.location, this.scene, node);
                } else {
                    this.select(node);
                }
            },
        };
    }

    /**
     * @param {TreeNode} node
     * @param {string} key
     */
    #runCommand(node, key) {
        this.#commandsFor(node)
            .find((command) => command.key === key)
            ?.run();
    }

    #listen() {
        const { location, toolbar } = this;
        const resetZoom = () => location.go({ zoom: "" });
        const switchTheme = () => location.amend({ theme: otherTheme() });
        byId("reset").onclick = resetZoom;
        byId("theme").onclick = switchTheme;
        byId("next").onclick = () => this.#goToMatch(1);
        byId("previous").onclick = () => this.#goToMatch(-1);
        onSystemTheme(() => this.render());
        toolbar.search.onkeydown = ({ key, shiftKey }) => {
            if (key === "Enter") {
                this.#goToMatch(shiftKey ? -1 : 1);
            } else if (key === "Escape") {
                location.amend({ search: "" });
                toolbar.search.blur();
            }
        };

        /** @type {Record<string, () => void>} */
        const commands = {
            "/": () => toolbar.search.select(),
            "?": () => byId("help").showPopover(),
            0: resetZoom,
            Escape: () => location.go(location.current.zoom ? { zoom: "" } : { search: "" }),
            n: () => this.#goToMatch(1),
            N: () => this.#goToMatch(-1),
            i: () =>
                location.go({ layout: location.current.layout === "flame" ? "icicle" : "flame" }),
            r: () => toolbar.reverse(),
            d: switchTheme,
        };
        VIEWS.forEach((view, index) => (commands[index + 1] = () => location.go({ view })));
        listenForKeys((key) => {
            if (key.startsWith("Arrow")) {
                return () => this.#step(key);
            }
            const node = this.hovered ?? this.selected ?? this.scene.zoomed;
            const ofFrame = this.view === "methods" ? [] : this.#commandsFor(node);
            return commands[key] ?? ofFrame.find((command) => command.key === key)?.run;
        });
    }
}

try {
    new FlamePage(await loadProfile(byId("profile")));
} catch (error) {
    document.body.dataset.view = "message";
    byId("message").textContent =
        `This page cannot be shown. It may be cut short, or the browser too old. (${error})`;
}
