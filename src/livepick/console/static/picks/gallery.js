// Crops of the picks, least certain first. A rejected tile keeps its place, so that the next
// click lands where it was aimed, and a second click on it takes the rejection back.

import { on } from "../core/bus.js";
import { $, element } from "../core/dom.js";
import { throttled } from "../core/timing.js";
import { stage } from "../live/display.js";
import { correct, editOf, undo } from "../live/editing.js";
import { showing, viewer } from "../live/viewer.js";
import { applyEdits } from "./marks.js";
import { picking } from "./state.js";

const CROP_DIAMETERS = 1.6;
const TILE_PX = 96;
const BATCH = 40;
const gallery = $("#gallery");

let picks = [];
let tiles = [];
let listed = {}; // the sheet and threshold that `picks` belongs to

const place = ({ x, y }) => `${x},${y}`;

const nearEnd = new IntersectionObserver(
  (entries) => entries.some((entry) => entry.isIntersecting) && extend(),
  { root: gallery, rootMargin: "100px" },
);

function rebuild() {
  if (!showing("picks")) return;
  listed = { sheet: viewer.sheet, threshold: picking.trialThreshold };
  const all = applyEdits(viewer.sheet.result, [], picking.trialThreshold).picks;
  const certainty = (pick) => (pick.origin === "model" ? pick.score : 2);
  picks = all.sort((one, other) => certainty(one) - certainty(other));
  tiles = [];
  picking.spotlight = null;
  gallery.replaceChildren(picks.length ? "" : element("p", { className: "muted" }, "No picks."));
  gallery.scrollTop = 0;
  extend();
}

function extend() {
  const more = picks.slice(tiles.length, tiles.length + BATCH).map(makeTile);
  tiles.push(...more);
  gallery.append(...more.map((tile) => tile.button));
  more.forEach(crop);
  markRejected();
  nearEnd.disconnect();
  if (tiles.length < picks.length) nearEnd.observe(tiles.at(-1).button);
}

function makeTile(pick) {
  const label = pick.origin === "model" ? pick.score.toFixed(2) : pick.origin;
  const canvas = element("canvas", { width: TILE_PX, height: TILE_PX });
  const button = element("button", { ariaLabel: `Reject pick, ${label}` }, canvas);
  button.append(element("small", {}, label));
  button.onclick = () => toggle(pick, button.ariaPressed === "true");
  button.onpointerenter = button.onfocus = () => spotlight(pick);
  button.onpointerleave = button.onblur = () => spotlight(null);
  return { pick, button, canvas };
}

function crop({ pick, canvas }) {
  const { image, result } = listed.sheet;
  if (!image) return;
  const side = CROP_DIAMETERS * result.diameter_px;
  const [across, down] = [image.width / result.width, image.height / result.height];
  const [left, top] = [pick.x + 0.5 - side / 2, pick.y + 0.5 - side / 2];
  const source = [left * across, top * down, side * across, side * down];
  canvas.getContext("2d").drawImage(image, ...source, 0, 0, TILE_PX, TILE_PX);
}

function toggle(pick, rejected) {
  if (listed.sheet !== viewer.sheet) return;
  const point = [pick.x, pick.y];
  if (!rejected) return correct({ remove: [point] });
  const removal = editOf("remove", pick);
  if (removal) undo(removal);
  else correct({ add: [point] });
}

function spotlight(pick) {
  picking.spotlight = pick;
  stage.redraw();
}

function markRejected() {
  const standing = new Set(picking.marks.picks.map(place));
  for (const { pick, button } of tiles) button.ariaPressed = !standing.has(place(pick));
}

const rebuildGently = throttled(rebuild, 150);

on("marks", () => {
  if (!showing("picks")) return;
  if (listed.sheet !== viewer.sheet) rebuild();
  else if (listed.threshold !== picking.trialThreshold) rebuildGently();
  else markRejected();
});
on("image", () => showing("picks") && tiles.forEach(crop));
gallery.addEventListener("keydown", (event) => {
  const columns = getComputedStyle(gallery).gridTemplateColumns.split(" ").length;
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!by) return;
  event.preventDefault();
  event.stopPropagation();
  tiles[tiles.findIndex((tile) => tile.button === event.target) + by]?.button.focus();
});
