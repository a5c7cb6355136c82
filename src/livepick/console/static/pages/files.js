// The table of files, newest first, with the reasons for failures and rejections.

import { ask, unlessUnreachable } from "../core/api.js";
import { $, cell, element, linkButton, setRows, setText } from "../core/dom.js";
import { clock, number } from "../core/format.js";
import { session } from "../core/session.js";
import { whileInFront } from "../core/views.js";
import { open } from "../live/viewer.js";

const PAGE = 50;
const FILTERS = ["Done", "Waiting", "Rejected", "Failed", "Ignored"];
const TONES = { rejected: "warning", failed: "danger", ignored: "muted", waiting: "muted" };

let filter = "All";
let limit = PAGE;

const stateOf = (file) => (file.state === "done" && file.rejected ? "rejected" : file.state);

export const fileLink = (name) =>
  session.files.get(name)?.state === "done" ? linkButton(name, () => open(name)) : name;

async function chosenFiles() {
  const state = filter.toLowerCase();
  // Files start and stop waiting without an event, so only the daemon knows which do.
  if (state === "waiting") return (await ask("files", { state, limit: 5000 })).files;
  const files = [...session.files.values()].filter((file) => file.state !== "waiting");
  return state === "all" ? files : files.filter((one) => [one.state, stateOf(one)].includes(state));
}

function makeRow(file) {
  const state = stateOf(file);
  const reason = (file.state === "done" ? file.rejected : file.reason) ?? "";
  return element(
    "tr",
    {},
    cell(fileLink(file.name)),
    cell(clock(file.time), "short muted"),
    cell(number(file.count), "number"),
    cell(state, `short ${TONES[state] ?? "good"}`),
    cell(reason.replace(`${session.status.folder}/${file.name}: `, "")),
  );
}

async function draw() {
  const asked = filter;
  const chosen = await chosenFiles().catch(unlessUnreachable);
  if (!chosen || asked !== filter) return;
  const wanted = $("#search").value.trim().toLowerCase();
  const files = chosen.filter((file) => file.name.toLowerCase().includes(wanted));
  const rows = files.slice(-limit).reverse().map(makeRow);
  setRows($("#files"), rows);
  const part = `The newest ${number(rows.length)} of ${number(files.length)}`;
  setText("#files-note", !files.length ? "No such files." : files.length > limit ? part : "");
  $("#more-files").hidden = files.length <= limit;
  for (const button of $("#filters").children) button.ariaPressed = button.textContent === filter;
}

function choose(name) {
  [filter, limit] = [name, PAGE];
  draw();
}

for (const name of ["All", ...FILTERS]) {
  $("#filters").append(element("button", { onclick: () => choose(name) }, name));
}
$("#search").oninput = () => choose(filter);
$("#more-files").onclick = () => {
  limit += 4 * PAGE;
  draw();
};
whileInFront("collection", "files status", draw);
