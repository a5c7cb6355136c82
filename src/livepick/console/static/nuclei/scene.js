// A slice of a stack on the main stage, with its ellipses.

import { on } from "../core/bus.js";
import { stage } from "../live/display.js";
import { circle, outline } from "../live/drawing.js";
import { correct } from "../live/editing.js";
import { setPixelSize } from "../live/scale-bar.js";
import { tool } from "../live/tools.js";
import { showing, viewer } from "../live/viewer.js";
import { depthIn, ellipseAt } from "./geometry.js";
import { followPlane, lookAt, stack, stretchOf } from "./state.js";

let slice = null; // the one whose image is on screen: outlines and clicks belong to it

export const correctStack = (change) => correct({ volume: stack.volume.index, ...change });

export function outlineNucleus(context, nucleus) {
  if (nucleus === stack.selected) outline(context, "selected", 2.2);
  else outline(context, nucleus.origin);
}

/** A dashed line along a row: where the other view cuts this one. */
export function paintCut(context, on, row) {
  context.beginPath();
  context.moveTo(...on.toScreen(-0.5, row));
  context.lineTo(...on.toScreen(on.size[0] - 0.5, row));
  context.setLineDash([4, 5]);
  context.lineWidth = 1;
  context.strokeStyle = "#fff7";
  context.stroke();
  context.setLineDash([]);
}

function paint(context) {
  if (slice === null) return;
  const { scale } = stage.view;
  const [columns, rows] = stage.size;
  context.rect(...stage.toScreen(-0.5, -0.5), columns * scale, rows * scale * stage.stretch);
  context.clip();
  paintCut(context, stage, stack.y);
  for (const nucleus of stack.nuclei) {
    const ellipse = ellipseAt(nucleus, slice);
    if (!ellipse) continue;
    const [, y, x, a, b, angle] = ellipse;
    context.beginPath();
    context.ellipse(...stage.toScreen(x, y), a * scale, b * scale, angle, 0, 2 * Math.PI);
    outlineNucleus(context, nucleus);
  }
  for (const [, y, x] of stack.seeds) {
    context.beginPath();
    circle(context, ...stage.toScreen(x, y), 5);
    outline(context, "added", 2);
  }
}

function nucleusAt(point) {
  let [found, least] = [null, 1];
  for (const nucleus of stack.nuclei) {
    const ellipse = ellipseAt(nucleus, slice);
    const depth = ellipse ? depthIn(ellipse, point, stage.stretch) : Infinity;
    if (depth <= least) [found, least] = [nucleus, depth];
  }
  return found;
}

function click([x, y]) {
  if (slice === null) return;
  const nucleus = nucleusAt([x, y]);
  if (tool() === "select") return lookAt({ selected: nucleus, y });
  correctStack(nucleus ? { remove: [nucleus.centre] } : { add: [[slice, y, x]] });
  lookAt({ y });
}

function show(image, z) {
  const [, rows, columns] = stack.volume.shape;
  slice = z;
  setPixelSize(stack.volume.voxel_size_um[2], "µm");
  stage.show(image, [columns, rows], stretchOf(1));
}

followPlane("z", show);
on("focus", stage.redraw);
on("sheet", (previous) => {
  if (!showing("nuclei")) return;
  stage.scene = { paint, click };
  if (previous?.result.name !== viewer.sheet.result.name) show(null, null);
});
