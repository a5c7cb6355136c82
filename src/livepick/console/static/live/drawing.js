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

/** A bar of a round length in the stage's corner. `unitsPerPixel` is per pixel of the image. */
export function scaleBar(context, stage, unitsPerPixel, unit) {
  const most = (110 / stage.view.scale) * unitsPerPixel;
  const decade = 10 ** Math.floor(Math.log10(most));
  const length = [5, 2, 1].find((digit) => digit * decade <= most) * decade;
  const width = (length / unitsPerPixel) * stage.view.scale;
  const left = Math.max(stage.view.left, 0) + 14;
  const bottom = Math.min(stage.toScreen(0, stage.size[1])[1], stage.root.clientHeight) - 14;
  context.beginPath();
  context.roundRect(left - 6, bottom - 21, width + 12, 27, 5);
  context.fillStyle = "#000a";
  context.fill();
  context.fillStyle = colour("text");
  context.fillRect(left, bottom - 2, width, 2);
  context.textAlign = "center";
  context.fillText(`${Number(length.toPrecision(1))} ${unit}`, left + width / 2, bottom - 7);
}
