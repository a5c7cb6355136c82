// Where in a stack the operator is looking, and the controls that move there.

import { emit, on } from "../core/bus.js";
import { $, element, setText } from "../core/dom.js";
import { clamp } from "../core/format.js";
import { bindKey } from "../core/keys.js";
import { throttled } from "../core/timing.js";
import { preview } from "../live/previews.js";
import { hold, showing, viewer } from "../live/viewer.js";
import { applyEdits } from "./geometry.js";

export const stack = {
  volume: null,
  channel: 0,
  z: 0,
  y: 0, // the row of the side view
  nuclei: [], // with the edits that the daemon has yet to fit
  seeds: [], // clicks that have no outline yet
  selected: null,
};

export const stretchOf = (axis) => stack.volume.voxel_size_um[axis] / stack.volume.voxel_size_um[2];

/** Changes any of channel, z, y and selected. */
export function lookAt(changes) {
  if (!showing("nuclei")) return;
  const [slices, rows] = stack.volume.shape;
  hold();
  Object.assign(stack, changes);
  stack.z = clamp(Math.round(stack.z), 0, slices - 1);
  stack.y = clamp(Math.round(stack.y), 0, rows - 1);
  emit("focus");
}

/** Keeps a stage showing the plane across `axis`, "z" or "y", skipping those scrolled past. */
export function followPlane(axis, show) {
  let shown = null;
  const update = throttled(async () => {
    const { sheet } = viewer;
    if (!showing("nuclei")) return;
    const view = { volume: stack.volume.index, channel: stack.channel, [axis]: stack[axis] };
    const wanted = JSON.stringify([sheet.result.name, sheet.result.revision, view]);
    if (wanted === shown) return;
    sheet.imageProblem = "";
    const image = await preview(sheet.result.name, view).catch((error) => {
      sheet.imageProblem = error.message;
      return null;
    });
    if (viewer.sheet !== sheet) return;
    shown = image && wanted;
    show(image, view[axis]);
    emit("image");
  }, 0);
  on("sheet", (previous) => previous?.result.name === viewer.sheet.result.name || (shown = null));
  on("focus", update);
}

function enterVolume(volume) {
  const sameShape = String(volume.shape) === String(stack.volume?.shape);
  if (String(volume.channels) !== String(stack.volume?.channels)) stack.channel = volume.channel;
  if (!sameShape) [stack.z, stack.y] = busiestPlace(volume);
  Object.assign(stack, { volume, selected: null });
  const options = (names) => names.map((name, value) => element("option", { value }, name));
  const titles = viewer.sheet.result.volumes.map(({ title }) => title);
  $("#volume").replaceChildren(...options(titles));
  $("#volume").value = viewer.sheet.result.volumes.indexOf(volume);
  $("#volume").parentElement.hidden = titles.length < 2;
  $("#channel").replaceChildren(...options(volume.channels));
  $("#channel").parentElement.hidden = volume.channels.length < 2;
}

/** The slice and row of the nucleus of median depth, so that the first view is not empty. */
function busiestPlace({ nuclei, shape }) {
  const centres = nuclei.map(({ centre }) => centre).sort((one, other) => one[0] - other[0]);
  return (centres[centres.length >> 1] ?? shape.map((side) => side / 2)).map(Math.floor);
}

/** Labels and centres change with a refit, so the selection goes to whatever is now there. */
function reselect() {
  const { selected, nuclei, volume } = stack;
  if (!selected) return null;
  const apart = ({ centre }) =>
    Math.hypot(...centre.map((value, i) => (value - selected.centre[i]) * volume.voxel_size_um[i]));
  const near = nuclei.filter((nucleus) => apart(nucleus) < selected.axes_um[2] / 2);
  return near.sort((one, other) => apart(one) - apart(other))[0] ?? null;
}

on("sheet", (previous) => {
  if (!showing("nuclei")) return;
  const { name, volumes } = viewer.sheet.result;
  const same = previous?.result.name === name;
  const { selected } = stack;
  enterVolume((same && volumes.find(({ index }) => index === stack.volume.index)) || volumes[0]);
  if (same) stack.selected = selected;
});

on("marks", () => {
  if (!showing("nuclei")) return;
  const edits = viewer.sheet.edits.filter((edit) => edit.volume === stack.volume.index);
  stack.nuclei = applyEdits(stack.volume.nuclei, edits);
  stack.seeds = edits.flatMap((edit) => edit.add ?? []);
  stack.selected = reselect();
  emit("focus");
});

on("focus", () => {
  const [slices] = stack.volume.shape;
  Object.assign($("#slice"), { max: slices - 1, value: stack.z });
  setText("#slice-label", `Slice ${stack.z + 1} of ${slices}`);
  $("#channel").value = stack.channel;
});

$("#slice").oninput = ({ target }) => lookAt({ z: target.valueAsNumber });
$("#channel").onchange = ({ target }) => lookAt({ channel: target.selectedIndex });
$("#volume").onchange = ({ target }) => {
  hold();
  enterVolume(viewer.sheet.result.volumes[target.selectedIndex]);
  emit("marks");
};
bindKey("ArrowUp", () => lookAt({ z: stack.z - 1 }));
bindKey("ArrowDown", () => lookAt({ z: stack.z + 1 }));
bindKey("N", () => lookAt({ channel: (stack.channel + 1) % stack.volume?.channels.length }));
