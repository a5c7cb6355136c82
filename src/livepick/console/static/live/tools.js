// What a click or drag on the image does, and the hint that says so.

import { emit, on } from "../core/bus.js";
import { $$, setText } from "../core/dom.js";
import { canWrite, session } from "../core/session.js";
import { inFront } from "../core/views.js";
import { viewer } from "./viewer.js";

const LOOK = "wheel zooms · hold H to hide the marks";
const HINTS = {
  pick: "Click a circle to remove it, or a particle to add it · drag pans",
  review: "Drag a box, mend every pick in it, then confirm · right-drag pans",
  junk: "Paint over carbon, ice or dirt · right-drag pans",
  select: "Click a nucleus to measure or resize it · ↑ ↓ step through slices",
  nucleus: "Click a false nucleus to remove it, or the middle of a missed one to add it",
};
const FIRST_TOOL = { picks: "pick", nuclei: "select" };

export const tool = () => document.body.dataset.toolInUse;

export function chooseTool(name) {
  document.body.dataset.toolInUse = name;
  for (const button of $$("[data-tool]")) button.ariaPressed = button.dataset.tool === name;
  emit("tool");
}

function drawHint() {
  const hint = `${canWrite() ? HINTS[tool()] : "Drag pans"} · ${LOOK}`;
  const folder = session.status ? `Watching ${session.status.folder}` : "";
  setText("#hint", viewer.sheet && inFront("live") ? hint : folder);
}

for (const button of $$("[data-tool]")) button.onclick = () => chooseTool(button.dataset.tool);
on("sheet", (previous) => {
  const { kind } = viewer.sheet.result;
  if (kind !== previous?.result.kind) chooseTool(FIRST_TOOL[kind]);
});
on("tool view status", drawHint);
