/** What the pointer does on a drawing along the time axis: select, compare, zoom and pan. */

import { unite } from "prof/heat-range.js";

/** @typedef {import("prof/heat-range.js").Range} Range */
/** @typedef {{x: number, y: number}} Point In the canvas. */

/**
 * @typedef {object} Drawing
 * @property {(point: Point) => Range} rangeAt
 * @property {(point: Point) => Node[] | null} describe
 * @property {(point: Point) => void} [click] Without it, a click selects.
 * @property {() => void} [begin] Before a range is chosen here.
 * @property {boolean} [scrolls] Whether the plain wheel is left to the browser.
 */

/**
 * @typedef {object} TimeListener
 * @property {(content: Node[] | null, event: MouseEvent) => void} hover
 * @property {(range: Range | null, isBaseline: boolean) => void} preview
 * @property {(range: Range, isBaseline: boolean) => void} choose
 * @property {(factor: number, x: number) => void} zoom
 * @property {(pixels: number) => void} pan
 */

const LEAST_DRAG = 3;
const WHEEL_PIXELS_TO_DOUBLE = 200;
const PIXELS_PER_LINE = 30;
const DOUBLE_CLICK_ZOOM = 1 / 4;

/**
 * @param {HTMLElement} element
 * @param {MouseEvent} event
 */
export function pointIn(element, { clientX, clientY }) {
    const { left, top } = element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Drawing} drawing
 * @param {TimeListener} listener
 */
export function listenAlongTime(canvas, drawing, listener) {
    listenForDrags(canvas, drawing, listener);
    canvas.addEventListener("pointerleave", (event) => listener.hover(null, event));
    canvas.addEventListener("dblclick", (event) =>
        listener.zoom(DOUBLE_CLICK_ZOOM, pointIn(canvas, event).x),
    );
    canvas.addEventListener("wheel", (event) => {
        const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
        if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            listener.pan((event.deltaX || event.deltaY) * scale);
        } else if (event.ctrlKey || event.metaKey || !drawing.scrolls) {
            const factor = 2 ** ((event.deltaY * scale) / WHEEL_PIXELS_TO_DOUBLE);
            listener.zoom(factor, pointIn(canvas, event).x);
        } else {
            return;
        }
        event.preventDefault();
    });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Drawing} drawing
 * @param {TimeListener} listener
 */
function listenForDrags(canvas, drawing, listener) {
    /** @type {{point: Point, range: Range, hasMoved: boolean} | null} */
    let drag = null;

    canvas.addEventListener("pointerdown", (event) => {
        if (event.button === 0) {
            const point = pointIn(canvas, event);
            drag = { point, range: drawing.rangeAt(point), hasMoved: false };
            canvas.setPointerCapture(event.pointerId);
        }
    });
    canvas.addEventListener("pointermove", (event) => {
        const point = pointIn(canvas, event);
        if (drag) {
            drag.hasMoved ||=
                Math.hypot(point.x - drag.point.x, point.y - drag.point.y) >= LEAST_DRAG;
        }
        if (drag?.hasMoved) {
            listener.preview(unite(drag.range, drawing.rangeAt(point)), event.shiftKey);
        }
        listener.hover(drag ? null : drawing.describe(point), event);
    });
    canvas.addEventListener("pointerup", (event) => {
        const point = pointIn(canvas, event);
        if (drag && !drag.hasMoved && drawing.click) {
            drawing.click(drag.point);
        } else if (drag) {
            drawing.begin?.();
            const end = drag.hasMoved ? drawing.rangeAt(point) : drag.range;
            listener.choose(unite(drag.range, end), event.shiftKey);
        }
        drag = null;
    });
    canvas.addEventListener("pointercancel", () => {
        drag = null;
        listener.preview(null, false);
    });
}
