/**
 * Zoom and search for the SVG, which is a whole picture without them. Browsers run no modules in
 * an SVG, so this file imports nothing.
 */

/**
 * @typedef {object} Frame
 * @property {SVGGElement} group
 * @property {SVGRectElement} box
 * @property {SVGTextElement} label
 * @property {string} name
 * @property {number} start As a share of the whole.
 * @property {number} share
 * @property {number} depth
 */

const XHTML = "http://www.w3.org/1999/xhtml";
const CHARACTER_WIDTH = 6.7;
const LABEL_PADDING = 3;
const MIN_WIDTH_FOR_GAP = 4;
const MARGIN = 10;

const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
const drawing = /** @type {SVGGElement} */ (picture.querySelector("#frames"));
const header = /** @type {SVGGElement} */ (picture.querySelector("#header"));
const allFrames = readFrames();
let zoomedFrame = allFrames[0];

/** @returns {Frame[]} In depth-first order. */
function readFrames() {
    const groups = Array.from(drawing.querySelectorAll("g"));
    const measure = (/** @type {Element} */ element, /** @type {string} */ attribute) =>
        Number(element.getAttribute(attribute));
    const [, root] = groups[0]?.children ?? [];
    return groups.map((group) => {
        const [title, box, label] = group.children;
        return {
            group,
            box: /** @type {SVGRectElement} */ (box),
            label: /** @type {SVGTextElement} */ (label),
            name: title.textContent.slice(0, title.textContent.lastIndexOf(" (")),
            start: measure(box, "x") / measure(root, "width"),
            share: measure(box, "width") / measure(root, "width"),
            depth: Math.abs(measure(box, "y") - measure(root, "y")),
        };
    });
}

/**
 * @param {string} name
 * @param {number} width
 */
function fitName(name, width) {
    const room = Math.floor((width - 2 * LABEL_PADDING) / CHARACTER_WIDTH);
    const short = name.length > room ? name.replace(/^[^ (]*\//, "") : name;
    if (short.length <= room) {
        return short;
    }
    return room < 3 ? "" : `${short.slice(0, room - 1)}…`;
}

/**
 * Marks the zoomed frame's callers with -1, and itself and its callees with 1.
 * @returns {number[]}
 */
function relateToZoomed() {
    const relations = allFrames.map(() => 0);
    const zoomed = allFrames.indexOf(zoomedFrame);
    for (let index = zoomed, depth = zoomedFrame.depth; index >= 0; index--) {
        if (allFrames[index].depth < depth) {
            depth = allFrames[index].depth;
            relations[index] = -1;
        }
    }
    relations[zoomed] = 1;
    for (let index = zoomed + 1; allFrames[index]?.depth > zoomedFrame.depth; index++) {
        relations[index] = 1;
    }
    return relations;
}

function placeFrames() {
    const fullWidth = picture.clientWidth - 2 * MARGIN;
    const scale = fullWidth / zoomedFrame.share;
    relateToZoomed().forEach((relation, index) => {
        const { group, box, label, name, start, share } = allFrames[index];
        group.style.display = relation === 0 ? "none" : "";
        group.classList.toggle("ancestor", relation < 0);
        if (relation !== 0) {
            const x = relation < 0 ? 0 : (start - zoomedFrame.start) * scale;
            const width = relation < 0 ? fullWidth : share * scale;
            box.setAttribute("x", String(x));
            box.setAttribute("width", String(width));
            box.setAttribute("stroke-width", width >= MIN_WIDTH_FOR_GAP ? "1" : "0");
            label.setAttribute("x", String(x + LABEL_PADDING));
            label.textContent = fitName(name, width);
        }
    });
}

/**
 * Returns the share that has a match.
 * @param {string} text
 */
function markMatches(text) {
    let pattern = /$^/;
    try {
        pattern = new RegExp(text, text === text.toLowerCase() ? "i" : "");
    } catch {
        // Text that is no regular expression is still looked for as it stands.
    }
    let share = 0;
    let outerDepth = Infinity;
    for (const { group, name, depth, share: width } of allFrames.slice(1)) {
        const matches = text !== "" && (pattern.test(name) || name.includes(text));
        group.classList.toggle("match", matches);
        if (depth <= outerDepth) {
            outerDepth = matches ? depth : Infinity;
            share += matches ? width : 0;
        }
    }
    return share;
}

function addSearchBox() {
    const input = /** @type {HTMLInputElement} */ (document.createElementNS(XHTML, "input"));
    const result = document.createElementNS(XHTML, "output");
    input.placeholder = input.ariaLabel = "Search: a name or a regex";
    input.oninput = () => {
        const share = markMatches(input.value);
        result.textContent = input.value && `${(100 * share).toFixed(1)}% matched`;
    };
    const controls = document.createElementNS(XHTML, "div");
    controls.id = "controls";
    controls.append(result, input);

    const holder = document.createElementNS(picture.namespaceURI, "foreignObject");
    for (const [name, value] of Object.entries({ x: -MARGIN, y: 8, width: "100%", height: 28 })) {
        holder.setAttribute(name, String(value));
    }
    holder.append(controls);
    header.append(holder);
}

/** @param {Frame | undefined} frame */
function zoomToFrame(frame) {
    zoomedFrame = frame ?? zoomedFrame;
    placeFrames();
}

// Inside another page, the picture stays as it was written.
if (allFrames.length > 0 && picture === document.firstElementChild) {
    picture.removeAttribute("viewBox");
    picture.setAttribute("width", "100%");
    addSearchBox();
    placeFrames();
    addEventListener("resize", placeFrames);
    addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
    // The top of a tall flame is nearly empty.
    allFrames[0].box.scrollIntoView({ block: "center" });
    addEventListener("keydown", ({ key }) => key === "Escape" && zoomToFrame(allFrames[0]));
    drawing.addEventListener("click", ({ target }) =>
        zoomToFrame(allFrames.find(({ box }) => box === target)),
    );
}
