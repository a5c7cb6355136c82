// A plot of dots and lines over whole-numbered x, quick with tens of thousands of points.

import { colour, element, freshContext } from "../core/dom.js";
import { number } from "../core/format.js";

const MARGIN = { left: 40, right: 14, top: 8, bottom: 22 };
const REACH_PX = 14;
const MANY = 400;

/**
 * The data: {series, xLabel(x), describe(point), empty, top?, open?(point)}.
 * A series: {points: [{x, y, colour?}], colour, dots?, line?}, its points in order of x.
 */
export class Plot {
  #data = null;
  #place = null;

  constructor(root) {
    this.canvas = element("canvas", { role: "img" });
    this.caption = element("output");
    root.append(this.canvas, this.caption);
    new ResizeObserver(() => this.#data && this.draw(this.#data)).observe(root);
    root.onpointermove = (event) => this.#describe(this.#pointAt(event));
    root.onpointerleave = () => this.#describe(null);
    root.onclick = (event) => {
      const point = this.#pointAt(event);
      if (point) this.#data.open?.(point);
    };
  }

  draw(data) {
    this.#data = data;
    const { context, width, height } = freshContext(this.canvas);
    const points = data.series.flatMap((series) => series.points);
    context.fillStyle = colour("muted");
    context.textAlign = "center";
    this.canvas.ariaLabel = points.length ? "Plot of the table below" : data.empty;
    if (!points.length) return context.fillText(data.empty, width / 2, height / 2);

    const extreme = (choose, key) => points.reduce((x, p) => choose(x, p[key]), points[0][key]);
    const [first, last] = [extreme(Math.min, "x"), extreme(Math.max, "x")];
    const highest = data.top ?? (extreme(Math.max, "y") || 1);
    const step = roundStep(highest / 4);
    const top = Math.ceil(highest / step) * step;
    const across = (width - MARGIN.left - MARGIN.right) / (last - first + 1);
    const up = (height - MARGIN.top - MARGIN.bottom) / top;
    this.#place = ({ x, y }) => [
      MARGIN.left + (x - first + 0.5) * across,
      height - MARGIN.bottom - y * up,
    ];
    this.#drawLevels(context, width, step, top);
    this.#drawTicks(context, width, height, first, last);
    for (const series of data.series) this.#drawSeries(context, series);
  }

  #drawLevels(context, width, step, top) {
    context.textAlign = "right";
    for (let level = 0; level <= top + step / 2; level += step) {
      const y = Math.round(this.#place({ x: 0, y: level })[1]);
      context.fillStyle = colour("line");
      context.fillRect(MARGIN.left, y, width - MARGIN.left - MARGIN.right, 1);
      context.fillStyle = colour("muted");
      context.fillText(number(level), MARGIN.left - 7, y + 4);
    }
  }

  #drawTicks(context, width, height, first, last) {
    const room = context.measureText(this.#data.xLabel(first)).width + 45;
    const every = Math.ceil((last - first + 1) / Math.max(1, Math.floor(width / room) - 1));
    let previous = null;
    context.textAlign = "center";
    for (let x = first; x <= last; x += every) {
      const label = this.#data.xLabel(x);
      if (label !== previous) context.fillText(label, this.#place({ x, y: 0 })[0], height - 5);
      previous = label;
    }
  }

  #drawSeries(context, { points, dots, line, colour: name }) {
    if (line) {
      context.beginPath();
      for (const point of points) context.lineTo(...this.#place(point));
      Object.assign(context, { lineWidth: 1.5, lineJoin: "round", strokeStyle: colour(name) });
      context.stroke();
    }
    if (!dots) return;
    const crowded = points.length > MANY;
    context.globalAlpha = crowded ? 0.5 : 1;
    let inUse = null;
    for (const point of points) {
      const [x, y] = this.#place(point);
      if (inUse !== (inUse = point.colour ?? name)) context.fillStyle = colour(inUse);
      if (crowded) context.fillRect(x - 1, y - 1, 2, 2);
      else {
        context.beginPath();
        context.arc(x, y, 3, 0, 2 * Math.PI);
        context.fill();
      }
    }
    context.globalAlpha = 1;
  }

  #pointAt({ offsetX, offsetY }) {
    let [found, least] = [null, REACH_PX ** 2];
    for (const { points, dots } of this.#data?.series ?? []) {
      for (const point of dots ? points : []) {
        const [x, y] = this.#place(point);
        const distance = (x - offsetX) ** 2 + (y - offsetY) ** 2;
        if (distance < least) [found, least] = [point, distance];
      }
    }
    return found;
  }

  #describe(point) {
    this.caption.textContent = point ? this.#data.describe(point) : "";
    this.canvas.style.cursor = point && this.#data.open ? "pointer" : "";
  }
}

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * [1, 2, 2.5, 5, 10].find((digit) => digit * decade >= least);
}
