// The figures of the micrograph on screen, and the legend that counts its picks.

import { on } from "../core/bus.js";
import { $, element, setFacts, setItems } from "../core/dom.js";
import { modelName, number, percent } from "../core/format.js";
import { showing, viewer } from "../live/viewer.js";
import { picking } from "./state.js";

const ORIGINS = { model: "picked", confirmed: "confirmed", added: "added" };

function drawFacts() {
  const { result } = viewer.sheet;
  const { pixel_size, dose } = result.optics;
  const inAngstroms = pixel_size ? `${number(result.diameter_px * pixel_size)} Å · ` : "";
  const rejection = result.rejected ? [`Rejected: ${result.rejected}`] : [];
  setItems("#flags", [...rejection, ...result.flags]);
  setFacts("#facts", [
    ["Picker", modelName(result.model_version)],
    ["Diameter", `${inAngstroms}${number(result.diameter_px)} px`],
    ["Image", `${result.width} × ${result.height}`],
    ["Pixel", pixel_size && `${number(pixel_size)} Å`],
    ["Dose", dose && `${number(dose)} e/Å²`],
    ["Drift", result.summed && `${number(result.total_drift_px)} px, ${result.frames} frames`],
    ["Carbon and ice", result.junk_share >= 0.005 && percent(result.junk_share)],
  ]);
}

function drawLegend() {
  const { picks, removed } = picking.marks;
  const entry = (name, count, word) =>
    element("li", {}, element("i", { className: `swatch ${name}` }), `${number(count)} ${word}`);
  const entries = Object.entries(ORIGINS).map(([origin, word]) =>
    entry(origin, picks.filter((pick) => pick.origin === origin).length, word),
  );
  $("#legend").replaceChildren(...entries, entry("removed", removed.length, "removed"));
}

on("sheet", () => showing("picks") && drawFacts());
on("marks", () => showing("picks") && drawLegend());
