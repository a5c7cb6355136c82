// A micrograph on the main stage: its image, and what the three tools do.

import { askPreview } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { $ } from "../core/dom.js";
import { canWrite } from "../core/session.js";
import { pause, throttled } from "../core/timing.js";
import { stage } from "../live/display.js";
import { correct, editOf, undo } from "../live/editing.js";
import { setPixelSize } from "../live/scale-bar.js";
import { tool } from "../live/tools.js";
import { showing, viewer } from "../live/viewer.js";
import { picking } from "./state.js";
import "./facts.js";
import "./threshold.js";
import { mendRegion } from "./guide.js";
import { nearest } from "./marks.js";
import { paintJunk, paintMarks, paintRegion, paintRing, radiusOnScreen } from "./painting.js";

const SHARP_PX_PER_PARTICLE = 48; // a finer image only shows finer noise
const TILE_PX_PER_PARTICLE = 28;
const MOST_SIDE = 4096;
const SETTLE_MS = 300;

let pointer = null;
let draggedBox = null;
let stroke = [];

const diameter = () => viewer.sheet.result.diameter_px;
const brushRadius = () => $("#brush").value * diameter();
const pickAt = (point) => nearest(picking.marks.picks, point, diameter() / 2);

function paint(context) {
  const radius = radiusOnScreen(diameter() / 2);
  paintMarks(context, picking.marks, diameter());
  paintJunk(context, stroke);
  if (draggedBox ?? picking.region) paintRegion(context, draggedBox ?? picking.region);
  const { spotlight } = picking;
  if (spotlight) paintRing(context, [spotlight.x, spotlight.y], radius + 6, "selected", 2.5);
  const target = pointer && tool() === "pick" && pickAt(pointer);
  if (target) paintRing(context, [target.x, target.y], radius, "selected", 2);
  if (pointer && tool() === "junk") {
    paintRing(context, pointer, radiusOnScreen(brushRadius()), "removed");
  }
}

function click(point) {
  if (tool() === "junk") return correct({ junk: [[...point, brushRadius()]] });
  const pick = pickAt(point);
  // Removing a slip of one's own would teach that spot as a false pick.
  const slip = pick && editOf("add", pick);
  if (slip) undo(slip);
  else correct(pick ? { remove: [[pick.x, pick.y]] } : { add: [point] });
}

function hover(point) {
  const before = pointer;
  pointer = canWrite() ? point : null;
  const [was, is] = [before, pointer].map((at) => at && pickAt(at));
  if (tool() === "junk" || was !== is) stage.redraw();
}

function dragBox(start) {
  const [x0, y0] = stage.inside(start);
  return {
    move(point) {
      const [x1, y1] = stage.inside(point);
      draggedBox = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
      stage.redraw();
    },
    end() {
      const box = draggedBox;
      draggedBox = null;
      if (box && Math.min(box[2] - box[0], box[3] - box[1]) >= diameter()) mendRegion(box);
      stage.redraw();
    },
  };
}

function dragBrush(start) {
  const radius = brushRadius();
  let [x, y] = start;
  const dab = () => stage.contains([x, y]) && stroke.push([...stage.inside([x, y]), radius]);
  dab();
  stage.redraw();
  return {
    move([toX, toY]) {
      // Evenly spaced discs, however far the pointer jumped.
      for (let far; (far = Math.hypot(toX - x, toY - y) / (radius / 2)) >= 1; dab()) {
        [x, y] = [x + (toX - x) / far, y + (toY - y) / far];
      }
    },
    end() {
      if (stroke.length) correct({ junk: stroke });
      stroke = [];
    },
  };
}

function drag(point, event) {
  if (!canWrite()) return null;
  if (tool() === "review" || event.shiftKey) return dragBox(point);
  return tool() === "junk" ? dragBrush(point) : null;
}

/** Fetches a finer image if the zoom or the gallery would show the difference. */
const sharpen = throttled(async () => {
  await pause(SETTLE_MS);
  const { sheet } = viewer;
  if (!showing("picks") || !sheet.image || viewer.wanted) return;
  const side = Math.max(...stage.size);
  const useful = (side / diameter()) * SHARP_PX_PER_PARTICLE;
  const forStage = side * stage.view.scale * devicePixelRatio;
  const forGallery = viewer.following ? 0 : (side / diameter()) * TILE_PX_PER_PARTICLE;
  const needed = Math.min(side, MOST_SIDE, useful, Math.max(forStage, forGallery));
  sheet.side ??= Math.max(sheet.image.width, sheet.image.height);
  if (needed < 1.3 * sheet.side) return;
  sheet.side = Math.ceil(Math.min(side, MOST_SIDE, forStage > sheet.side ? useful : needed));
  const fields = { name: sheet.result.name, max_side: sheet.side };
  sheet.image = await askPreview(fields).catch(() => sheet.image); // the coarse one still serves
  if (sheet !== viewer.sheet) return;
  stage.show(sheet.image, stage.size);
  emit("image");
}, 0);

on("sheet", () => {
  if (!showing("picks")) return;
  const { image, result } = viewer.sheet;
  const { pixel_size } = result.optics;
  setPixelSize(...(pixel_size ? [pixel_size / 10, "nm"] : [1, "px"]));
  stage.scene = { paint, click, hover, drag };
  stage.show(image, [result.width, result.height]);
});
on("viewer zoom", sharpen);
