// Makes and undoes corrections. Each shows at once; the outbox sees that it arrives.

import { inform } from "../core/alerts.js";
import { emit, on } from "../core/bus.js";
import { $ } from "../core/dom.js";
import { post } from "../core/outbox.js";
import { canWrite, session } from "../core/session.js";
import { hold, open, showing, viewer } from "./viewer.js";

const made = []; // this page's corrections that still stand, oldest first
const ownIds = new Set();

export const madeElsewhere = ({ type, correction_id }) =>
  (type === "correction" || type === "undo") && !ownIds.has(correction_id);

/** `change` holds the fields of a PicksEdit or NucleiEdit. Returns the correction, if made. */
export function correct(change) {
  hold();
  if (!canWrite()) return inform("This console is read-only.");
  const { result, edits } = viewer.sheet;
  const { name, revision } = result;
  const edit = { correction_id: crypto.randomUUID(), name, revision, ...change };
  ownIds.add(edit.correction_id);
  made.push(edit);
  edits.push(edit);
  post({ command: showing("picks") ? "correct" : "correct_nuclei", fields: edit, name });
  emit("edit");
  emit("marks");
  // Only the daemon can fit outlines. A load that is under way asks again by itself.
  if (showing("nuclei") && !viewer.wanted) open(name);
  return edit;
}

/** Takes a correction back, and shows the file without it unless `show` is false. */
export function undo({ correction_id, name }, show = true) {
  hold();
  ownIds.add(correction_id);
  post({ command: "undo", fields: { correction_id }, name });
  emit("edit");
  // What a later review now amounts to is for the daemon to say.
  const decisive = (edit) => edit.reviewed || edit.correction_id === correction_id;
  const reviewedSince = viewer.sheet?.edits.findLast(decisive)?.correction_id !== correction_id;
  const wasDrawnHere = forget(correction_id);
  const isStack = session.files.get(name)?.kind === "nuclei";
  if (wasDrawnHere && !isStack && !reviewedSince) return;
  if (show) open(name, isStack ? "pick" : "result");
  else if (viewer.sheet?.result.name === name) viewer.sheet.outdated = "A correction was undone";
}

/** The correction on this sheet whose `field` holds just this pick. */
export const editOf = (field, { x, y }) =>
  viewer.sheet.edits.findLast((edit) => String(edit[field]) === String([x, y]));

function forget(correctionId) {
  const drop = (edits) => {
    const index = edits.findIndex((edit) => edit.correction_id === correctionId);
    return index >= 0 && edits.splice(index, 1).length > 0;
  };
  drop(made);
  const wasDrawnHere = drop(viewer.sheet?.edits ?? []);
  if (viewer.sheet) emit("marks");
  return wasDrawnHere;
}

on("refused", ({ command, fields, name }) => {
  if (command !== "undo") forget(fields.correction_id);
  else if (viewer.sheet?.result.name === name) open(name, "result");
});
on("marks", () => ($("#undo").disabled = !made.length));
$("#undo").onclick = () => undo(made.at(-1));
