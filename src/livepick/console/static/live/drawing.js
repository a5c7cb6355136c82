// Strokes that stay visible on bright and dark images alike.

import { colour } from "../core/dom.js";

const HALO = "#0007";

/** Strokes the context's path in a named colour, over a dark halo. */
export function outline(context, name, width = 1.5) {
  context.lineWidth = width + 1.5;
  context.strokeStyle = HALO;
  context.stroke();
  context.lineWidth = width;
  context.strokeStyle = colour(name);
  context.stroke();
}

export function circle(context, x, y, radius) {
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}
