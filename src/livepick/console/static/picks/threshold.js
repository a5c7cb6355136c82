// The slider over the histogram of scores. It only previews until it is applied.

import { emit, on } from "../core/bus.js";
import { $, colour, freshContext, setText } from "../core/dom.js";
import { clamp, counted, number } from "../core/format.js";
import { command, session } from "../core/session.js";
import { hold, open, showing, viewer } from "../live/viewer.js";
import { applyEdits } from "./marks.js";
import { picking } from "./state.js";

const BINS = 50;
const slider = $("#threshold");

const threshold = () => picking.trialThreshold ?? viewer.sheet.result.threshold;

function drawHistogram() {
  if (!showing("picks")) return;
  const { picks, candidates } = viewer.sheet.result;
  const scores = picks.filter((pick) => pick.origin === "model").map((pick) => pick.score);
  const counts = Array(BINS).fill(0);
  for (const score of [...scores, ...candidates.map((candidate) => candidate[2])]) {
    counts[clamp(Math.floor(score * BINS), 0, BINS - 1)] += 1;
  }
  const { context, width, height } = freshContext($("#histogram"));
  const most = Math.max(1, ...counts);
  counts.forEach((count, bin) => {
    const tall = Math.sqrt(count / most) * height; // or the many poor candidates dwarf the picks
    context.fillStyle = colour((bin + 0.5) / BINS >= threshold() ? "accent" : "faint");
    context.fillRect((bin * width) / BINS, height - tall, width / BINS - 1, tall);
  });
  context.fillStyle = colour("text");
  context.fillRect(clamp(threshold() * width - 0.5, 0, width - 1), 0, 1, height);
}

function drawControls() {
  if (!showing("picks")) return;
  const { result, edits } = viewer.sheet;
  const trying = picking.trialThreshold !== null;
  const automatic = session.status.threshold === null;
  const source = trying ? "preview" : automatic ? "automatic" : "set by hand";
  const count = picking.marks.picks.length;
  const change = trying ? count - applyEdits(result, edits, null).picks.length : 0;
  slider.value = threshold();
  setText("#threshold-value", `${threshold().toFixed(2)} · ${source}`);
  const difference = `${change < 0 ? "−" : "+"}${number(Math.abs(change))}`;
  setText(
    "#threshold-effect",
    trying ? `${number(count)} (${difference})` : counted(count, "pick"),
  );
  $("#threshold-apply").hidden = $("#threshold-cancel").hidden = !trying;
  $("#threshold-auto").hidden = trying || automatic;
}

function preview(value) {
  picking.trialThreshold = value;
  emit("marks");
}

async function apply(value) {
  if (!(await command("set_threshold", { threshold: value }))) return;
  await open(viewer.sheet.result.name);
  preview(null);
}

on("marks", drawHistogram);
on("marks status", drawControls);
new ResizeObserver(drawHistogram).observe($("#histogram"));
slider.oninput = () => {
  const value = slider.valueAsNumber;
  hold();
  preview(value);
};
$("#threshold-cancel").onclick = () => preview(null);
$("#threshold-apply").onclick = () => apply(picking.trialThreshold);
$("#threshold-auto").onclick = () => apply(null);
