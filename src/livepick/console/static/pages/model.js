// The model in use, how its versions measured, and going back to one.

import { complain } from "../core/alerts.js";
import { ask, unlessUnreachable } from "../core/api.js";
import { $, cell, element, setRows, setText } from "../core/dom.js";
import { clock, counted, modelName, number, percent } from "../core/format.js";
import { canWrite, command, session } from "../core/session.js";
import { whileInFront } from "../core/views.js";
import { liveVersion } from "../live/viewer.js";
import { Plot } from "./plot.js";

const MOST_ROWS = 200;
const RESET_WARNING =
  "Go back to the untaught model? Your corrections stay in the results but no longer teach.";
const plot = new Plot($("#accuracy-plot"));

let models = [];
let fetchedAt = null; // the last event's number when `models` was fetched
let diameterShown = null;

const kind = () =>
  session.status.kinds.length > 1 ? $("#model-kind").value : session.status.kinds[0];
const useVersion = (version) => command("rollback", { version, kind: kind() });

async function draw() {
  const { status } = session;
  if (!status) return;
  if (fetchedAt !== status.last_seq) {
    const list = await ask("models").catch(unlessUnreachable);
    if (list) [models, fetchedAt] = [list.models, status.last_seq];
  }
  const versions = models.filter((model) => model.kind === kind());
  drawLive(versions);
  drawDiameter();
  drawAccuracy(versions);
  const rows = [{ version: 0 }, ...versions].slice(-MOST_ROWS).reverse().map(makeRow);
  setRows($("#versions"), rows);
}

function describe(model) {
  const { training, pinned, stale } = session.status;
  const sentences = [];
  if (!model) sentences.push("Correct what it finds in the live view, and it learns.");
  else if (model.origin === "imported") sentences.push(`Imported (${model.method}).`);
  else sentences.push(`Learnt from ${counted(model.labels, "label")} (${model.method}).`);
  if (training) sentences.push("Learning from the latest corrections now.");
  if (pinned) sentences.push("Pinned: new versions are not put to use.");
  if (stale) sentences.push(`${counted(stale, "earlier file")} still to redo.`);
  return sentences.join(" ");
}

function drawLive(versions) {
  const live = liveVersion(kind());
  const earlier = versions.findLast((model) => model.version < live && !model.held_back);
  setText("#model-title", modelName(live));
  setText("#model-text", describe(versions.find((model) => model.version === live)));
  setText("#roll-back", earlier ? `Roll back to ${earlier.version}` : "Roll back");
  $("#roll-back").onclick = () => useVersion(earlier?.version ?? 0);
  $("#roll-back").disabled = $("#export-model").disabled = !live;
  $("#pin").ariaPressed = session.status.pinned;
  $("#model-kind").hidden = session.status.kinds.length < 2;
}

function drawDiameter() {
  const unit = session.status.diameter ? "diameter" : "diameter_px";
  const value = session.status[unit];
  $("#diameter").hidden = kind() !== "picks";
  if (diameterShown === unit + value) return; // or it would undo what is being typed
  diameterShown = unit + value;
  $("#diameter-unit").value = unit;
  $("#diameter-value").value = value ? Number(value.toFixed(1)) : "";
}

function drawAccuracy(versions) {
  const series = (key, colour) => {
    const points = versions.map((model, x) => ({ x, y: 100 * model[key], model }));
    return {
      points: points.filter(({ model }) => model[key] != null),
      colour,
      dots: true,
      line: true,
    };
  };
  plot.draw({
    series: [series("precision", "accent"), series("recall", "confirmed")],
    top: 100,
    xLabel: (x) => String(versions[x].version),
    describe: ({ model: { version, precision, recall } }) =>
      `${modelName(version)}: precision ${percent(precision)}, recall ${percent(recall)}`,
    empty: kind() === "picks" ? "Measured once a few regions are reviewed" : "Not measured",
  });
}

function makeRow({ version, time, labels, precision, recall, held_back }) {
  const name = cell(modelName(version));
  if (held_back) name.append(element("p", { className: "warning" }, `Held back: ${held_back}`));
  const use = canWrite() ? element("button", { onclick: () => useVersion(version) }, "Use") : "";
  const figures = [number(labels), percent(precision), percent(recall)];
  return element(
    "tr",
    {},
    name,
    cell(time ? clock(time) : "", "short muted"),
    ...figures.map((figure) => cell(figure, "number")),
    version === liveVersion(kind()) ? cell("in use", "number good") : cell(use, "number"),
  );
}

async function download() {
  try {
    const { version, file_base64 } = await ask("export_model", { kind: kind() });
    const bytes = Uint8Array.from(atob(file_base64), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes]));
    element("a", { href, download: `livepick-${kind()}-${version}.model` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    complain(`The model could not be fetched: ${error.message}`);
  }
}

whileInFront("model", "status", draw);
$("#model-kind").onchange = draw;
$("#export-model").onclick = download;
$("#pin").onclick = () => command("pin", { pinned: !session.status.pinned });
$("#reset-model").onclick = () => confirm(RESET_WARNING) && command("reset", { kind: kind() });
$("#diameter").onsubmit = (event) => {
  event.preventDefault();
  command("set_diameter", { [$("#diameter-unit").value]: $("#diameter-value").valueAsNumber });
};
