// The stack from the side, through one row. A click goes to that slice.

import { on } from "../core/bus.js";
import { $, setText } from "../core/dom.js";
import { Stage } from "../live/stage.js";
import { chord } from "./geometry.js";
import { outlineNucleus, paintCut } from "./scene.js";
import { followPlane, lookAt, stack, stretchOf } from "./state.js";

const side = new Stage($("#side"));
let row = null; // the one whose image is on screen

/** [z, left, right] for each slice in which the row crosses the nucleus. */
const crossings = (nucleus) =>
  nucleus.ellipses.flatMap((ellipse) => {
    const ends = chord(ellipse, row, stretchOf(1));
    return ends ? [[ellipse[0], ...ends]] : [];
  });

function paint(context) {
  paintCut(context, side, stack.z);
  for (const nucleus of stack.nuclei) {
    const cuts = crossings(nucleus);
    if (!cuts.length) continue;
    const lefts = cuts.map(([z, left]) => [left, z]);
    const rights = cuts.map(([z, , right]) => [right, z]).reverse();
    const cap = ([z, left, right], beyond) => [(left + right) / 2, z + beyond];
    context.beginPath();
    for (const point of [cap(cuts[0], -0.5), ...lefts, cap(cuts.at(-1), 0.5), ...rights]) {
      context.lineTo(...side.toScreen(...point));
    }
    context.closePath();
    outlineNucleus(context, nucleus);
  }
}

function click([x, z]) {
  const hit = ([slice, left, right]) => slice === Math.round(z) && x >= left && x <= right;
  lookAt({ z, selected: stack.nuclei.find((nucleus) => crossings(nucleus).some(hit)) ?? null });
}

followPlane("y", (image, y) => {
  const [slices, , columns] = stack.volume.shape;
  row = y;
  side.scene = { paint, click };
  side.show(image, [columns, slices], stretchOf(0));
  setText("#side-label", `along the dashed line, y = ${y}`);
});
on("focus", side.redraw);
