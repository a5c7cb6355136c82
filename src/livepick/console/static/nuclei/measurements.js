// The figures of the stack, of each nucleus and of the selected one, which can be corrected here.

import { on } from "../core/bus.js";
import { $, cell, element, setFacts, setItems, setText } from "../core/dom.js";
import { counted, modelName, number } from "../core/format.js";
import { viewer } from "../live/viewer.js";
import { correctStack } from "./scene.js";
import { lookAt, stack } from "./state.js";

const RESIZE_STEP = 1.1;

let listed = {}; // the nuclei and channel that the table holds
let rows = new Map();
let marked = null;

function drawFacts() {
  const { shape, voxel_size_um, stain, flags } = stack.volume;
  setItems("#flags", flags);
  setFacts("#facts", [
    ["Nuclei", number(stack.nuclei.length)],
    ["Fitted by", modelName(viewer.sheet.result.model_version)],
    ["Stain", stain],
    ["Voxels", shape.toReversed().join(" × ")],
    ["Voxel µm", voxel_size_um.toReversed().map(number).join(" × ")],
  ]);
}

function makeRow(nucleus) {
  const { label, centre, volume_um3, axes_um, fit_quality, mean_intensity, flags } = nucleus;
  const name = element("button", { className: "link" }, String(label));
  if (flags.length) name.append(element("span", { className: "warning" }, " ⚑"));
  const figures = [number(volume_um3), axes_um[0].toFixed(1), fit_quality.toFixed(2)];
  const contents = [name, ...figures, number(mean_intensity[stack.channel])];
  const onclick = () => lookAt({ selected: nucleus, z: centre[0], y: centre[1] });
  return element("tr", { onclick, title: flags.join("; ") }, ...contents.map((one) => cell(one)));
}

function drawTable() {
  if (listed.nuclei !== stack.nuclei || listed.channel !== stack.channel) {
    listed = { nuclei: stack.nuclei, channel: stack.channel };
    rows = new Map(stack.nuclei.map((nucleus) => [nucleus, makeRow(nucleus)]));
    $("#nuclei").replaceChildren(...rows.values());
  }
  const row = rows.get(stack.selected);
  if (row === marked) return;
  marked?.classList.remove("selected");
  row?.classList.add("selected");
  row?.scrollIntoView({ block: "nearest" });
  marked = row;
}

function drawSelected() {
  const { selected, volume, nuclei } = stack;
  const none = `${counted(nuclei.length, "nucleus", "nuclei")}: select one to resize it`;
  setText("#nucleus-title", selected ? `Nucleus ${selected.label}` : none);
  setFacts("#nucleus-facts", [
    ["Axes", selected ? `${selected.axes_um.map(number).join(" × ")} µm` : "–"],
    ...volume.channels.map((name, i) => [`Signal, ${name}`, number(selected?.mean_intensity[i])]),
    ["Flags", selected?.flags.join("; ") || "–"],
  ]);
  for (const button of $("#nucleus").querySelectorAll("button")) button.disabled = !selected;
}

const resize = (factor) => correctStack({ resize: [[...stack.selected.centre, factor]] });

on("focus", drawFacts);
on("focus", drawSelected);
on("focus", drawTable);
$("#shrink").onclick = () => resize(1 / RESIZE_STEP);
$("#grow").onclick = () => resize(RESIZE_STEP);
$("#remove-nucleus").onclick = () => correctStack({ remove: [stack.selected.centre] });
