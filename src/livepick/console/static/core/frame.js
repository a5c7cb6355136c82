// The header and footer: totals, model, link, notices, and whether corrections are saved.

import { inform } from "./alerts.js";
import { on } from "./bus.js";
import { $, setText } from "./dom.js";
import { counted, modelName, number } from "./format.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { showView } from "./views.js";

const LINK_LABELS = { connecting: "Connecting…", online: "Connected" };

/** Why the page is cut off, or "" if it is not. */
export function linkProblem() {
  const problems = {
    offline: "The daemon does not answer. Reconnecting…",
    denied: "This address is no longer valid. Open the one that livepick printed.",
    refused: `The daemon refuses this console: ${session.refusal}.`,
  };
  return problems[session.link] ?? "";
}

function drawLink() {
  const problem = linkProblem();
  const unsaved = outbox.waiting.length;
  setText("#link", LINK_LABELS[session.link] ?? "Disconnected");
  $("#link").className = `chip ${problem ? "danger" : "good"}`;
  const trouble = problem || (outbox.obstacle && `Cannot save: ${outbox.obstacle}. Retrying…`);
  const kept = unsaved ? ` ${counted(unsaved, "change")} kept here until then.` : "";
  $("#offline").hidden = !trouble || !session.status;
  setText("#offline", trouble + kept);
  const saved = outbox.lastWasSaved ? "Saved" : "";
  setText("#saving", unsaved ? `Saving ${counted(unsaved, "change")}…` : saved);
}

function drawStatus() {
  const { status } = session;
  if (!status) return;
  const kinds = status.kinds.join(" and ");
  const totals = [`${number(status.done)} done`, `${number(status.total_count)} ${kinds}`];
  if (status.waiting) totals.push(`${number(status.waiting)} waiting`);
  if (status.failed) totals.push(`${number(status.failed)} failed`);
  setText("#totals", totals.join(" · "));
  document.title = `livepick · ${status.folder.split("/").at(-1)}`;

  const doing = status.training ? " · learning…" : status.pinned ? " · pinned" : "";
  setText("#model-state", modelName(status.model_version) + doing);
  $("#model-state").hidden = false;
  $("#model-state").classList.toggle("busy", status.training);
  $("#read-only").hidden = !status.read_only;
  document.body.classList.toggle("read-only", status.read_only);

  const [notice, ...more] = status.notices;
  $("#notice").hidden = !notice;
  setText("#notice", more.length ? `${more.length + 1} notices: ${notice}` : (notice ?? ""));
}

on("status outbox", drawLink);
on("status", drawStatus);
on("event", ({ type, live, model_version, reason }) => {
  if (type !== "model" || live !== false || session.status.pinned) return;
  inform(`${modelName(model_version)} was held back: ${reason}`);
});
$("#notice").onclick = () => showView("collection");
$("#show-help").onclick = () => $("#help").showModal();
