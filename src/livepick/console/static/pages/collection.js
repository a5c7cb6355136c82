// The whole collection: counts, notices and trends.

import { $, element, setItems, setRows, setText } from "../core/dom.js";
import { clock, number } from "../core/format.js";
import { session } from "../core/session.js";
import { whileInFront } from "../core/views.js";
import { open } from "../live/viewer.js";
import "./files.js";
import { Plot } from "./plot.js";

const TREND_POINTS = 60;
const TREND_FROM = 5; // files per point of the trend line
const RATE_WINDOW_SECONDS = 3600;
const PLOTS = [
  { root: $("#count-plot"), value: (file) => file.count, always: true },
  { root: $("#drift-plot"), value: (file) => file.total_drift_px },
  { root: $("#junk-plot"), value: ({ junk_share }) => junk_share && 100 * junk_share },
].map((plot) => ({ ...plot, plot: new Plot(plot.root) }));

function drawCounts() {
  const { status, done } = session;
  if (!status) return;
  const since = Date.now() / 1000 - RATE_WINDOW_SECONDS;
  const kinds = status.kinds.join(" and ");
  const counts = [
    ["Done", status.done],
    [kinds[0].toUpperCase() + kinds.slice(1), status.total_count],
    ["In the last hour", done.filter((file) => file.time > since).length],
    ["Waiting", status.waiting],
    ["To redo", status.stale],
    ["Rejected", status.rejected, "warning"],
    ["Failed", status.failed, "danger"],
    ["Ignored", status.ignored],
  ];
  const tile = ([title, count, tone = ""]) => {
    const figure = element("dd", { className: count ? tone : "muted" }, number(count));
    return element("div", {}, element("dt", {}, title), figure);
  };
  setRows($("#counts"), counts.map(tile));
  setItems("#notices", status.notices);
  setText("#count-title", `${counts[1][0]} per file`);
}

/** Medians of runs of points. */
function trend(points) {
  const run = Math.max(TREND_FROM, Math.ceil(points.length / TREND_POINTS));
  const medians = [];
  for (let start = 0; start + run <= points.length; start += run) {
    const values = Float64Array.from(points.slice(start, start + run), ({ y }) => y).sort();
    medians.push({ x: points[start + (run >> 1)].x, y: values[run >> 1] });
  }
  return medians;
}

function drawPlots() {
  const { done } = session;
  const plotted = PLOTS.map(({ root, plot, value, always }) => {
    // In order of arrival, not by the clock: files found together would share one instant.
    const all = done.map((file, x) => ({ x, y: value(file), colour: file.rejected && "warning" }));
    const points = all.filter(({ y }) => y != null);
    root.parentElement.hidden = !always && !points.some(({ y }) => y);
    return { plot, points };
  });
  for (const { plot, points } of plotted) {
    plot.draw({
      series: [
        { points, colour: "accent", dots: true },
        { points: trend(points), colour: "text", line: true },
      ],
      xLabel: (x) => clock(done[x].time),
      describe: ({ x, y }) => `${done[x].name}: ${number(y)}`,
      open: ({ x }) => open(done[x].name),
      empty: "Nothing is done yet",
    });
  }
}

whileInFront("collection", "status files", drawCounts);
whileInFront("collection", "files", drawPlots);
