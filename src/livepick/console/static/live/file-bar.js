// Around the image: its name and place, following, the offer to update, and the empty state.

import { on } from "../core/bus.js";
import { $, setText } from "../core/dom.js";
import { counted, modelName, number } from "../core/format.js";
import { linkProblem } from "../core/frame.js";
import { session } from "../core/session.js";
import { madeElsewhere } from "./editing.js";
import { follow, hold, liveVersion, open, position, showing, step, viewer } from "./viewer.js";

const SLOW_LOAD_MS = 250;
const CHANGES = {
  replaced: "The file was replaced",
  settings: "The settings changed",
  metadata: "Its metadata arrived",
  threshold: "The threshold changed",
};

let doneWhenHeld = 0;
let slowLoad = null;

function drawBar() {
  const { sheet, following, wanted } = viewer;
  const [index, count] = [position(), session.done.length];
  setText("#position", index < 0 ? "" : `${number(index + 1)} of ${number(count)}`);
  setText("#name", sheet.result.name);
  $("#name").title = sheet.result.name;
  $("#previous").disabled = index <= 0;
  $("#next").disabled = index >= count - 1;

  if (following) doneWhenHeld = count;
  const arrived = count > doneWhenHeld ? ` · ${number(count - doneWhenHeld)} new` : "";
  setText("#follow", following ? "Following live" : `Holding${arrived}`);
  $("#follow").ariaPressed = following;

  const live = liveVersion(sheet.result.kind);
  const newModel = live !== sheet.result.model_version && `${modelName(live)} is ready`;
  const outdated = sheet.outdated || newModel;
  $("#update").hidden = !outdated || following || Boolean(wanted);
  setText("#update-reason", `${outdated}: update`);
  $("#no-image").hidden = !sheet.imageProblem;
  setText("#no-image", `No image: ${sheet.imageProblem}`);
}

function drawLoading() {
  if (viewer.wanted) {
    const refitting = showing("nuclei") && viewer.wanted === viewer.sheet.result.name;
    setText("#loading", refitting ? "Refitting…" : "Loading…");
    slowLoad ??= setTimeout(() => ($("#loading").hidden = false), SLOW_LOAD_MS);
  } else {
    clearTimeout(slowLoad);
    slowLoad = null;
    $("#loading").hidden = true;
  }
}

function emptyState() {
  const { status, listed, done } = session;
  if (linkProblem()) return ["Not connected", linkProblem()];
  if (!status) return ["Connecting…"];
  if (!listed || done.length) return ["Loading…"];
  const lines = [`Watching ${status.folder}`, ...status.notices];
  const skipped = status.failed + status.ignored;
  if (skipped) lines.push(`${counted(skipped, "file")} failed or ignored: Collection says why.`);
  const working = `Working on ${counted(status.waiting, "file")}…`;
  return [status.waiting ? working : "Waiting for the first image", ...lines];
}

function drawEmpty() {
  const [title, ...lines] = emptyState();
  setText("#empty-title", title);
  setText("#empty-text", lines.join("\n"));
}

on("viewer files status image", () => (viewer.sheet ? drawBar() : drawEmpty()));
on("viewer", drawLoading);
on("event", (event) => {
  const { sheet } = viewer;
  if (event.name !== sheet?.result.name) return;
  if (madeElsewhere(event)) sheet.outdated = "Corrected elsewhere";
  if (event.revision > sheet.result.revision) sheet.outdated ||= CHANGES[event.cause] ?? "";
});
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#follow").onclick = () => (viewer.following ? hold() : follow());
$("#update").onclick = () => open(viewer.sheet.result.name);
