// The state that the panels around a micrograph share.

import { on } from "../core/bus.js";
import { showing, viewer } from "../live/viewer.js";
import { applyEdits } from "./marks.js";

export const picking = {
  marks: null, // {picks, removed, reviewed, junk} as they are on screen
  trialThreshold: null, // the slider's, until it is applied or cancelled
  region: null, // the box being mended
  spotlight: null, // the pick whose tile is under the pointer
};

// Every panel imports this module, so this runs before their own listeners.
on("marks", () => {
  if (!showing("picks")) return;
  const { result, edits } = viewer.sheet;
  picking.marks = applyEdits(result, edits, picking.trialThreshold);
});
