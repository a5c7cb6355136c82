// The quickest way to teach: show a region, have it mended, go to the next.

import { complain, inform } from "../core/alerts.js";
import { ask } from "../core/api.js";
import { on } from "../core/bus.js";
import { $, $$, setText } from "../core/dom.js";
import { counted } from "../core/format.js";
import { delivered } from "../core/outbox.js";
import { session } from "../core/session.js";
import { pause } from "../core/timing.js";
import { stage } from "../live/display.js";
import { correct } from "../live/editing.js";
import { chooseTool } from "../live/tools.js";
import { hold, open, viewer } from "../live/viewer.js";
import { inBox } from "./marks.js";
import { picking } from "./state.js";

const LEARNING_PATIENCE_MS = 4000; // a slow trainer must not keep the operator waiting

let touring = false; // whether confirming leads to the next region
let choice = null; // stands for the suggestion being awaited
let reviewed = 0;

function draw() {
  const step = picking.region ? "mending" : choice ? "choosing" : "idle";
  for (const part of $$("[data-step]")) part.hidden = part.dataset.step !== step;
  setText("#guide-title", touring ? `Mend region ${reviewed + 1}` : "Mend this region");
  setText("#guide-pitch", pitch());
  stage.redraw();
}

function pitch() {
  if (reviewed) return `${counted(reviewed, "region")} reviewed. Go on until little needs mending.`;
  if (session.status?.model_version)
    return "Not right yet? Mending a small region teaches it most.";
  return "Mend the picks in a few small regions and it learns your particle.";
}

export function mendRegion(box, guided = false) {
  hold();
  [picking.region, touring, choice] = [box, guided, null];
  chooseTool("pick");
  draw();
}

function stop() {
  if (touring) stage.fit();
  abandon();
}

async function nextRegion() {
  const mine = (choice = {});
  hold();
  draw();
  try {
    await delivered();
    await Promise.race([ask("sync"), pause(LEARNING_PATIENCE_MS)]);
    const { name, box } = await ask("suggest");
    if (choice !== mine) return;
    if (!name) inform("Every region has been reviewed.");
    else if (await open(name)) {
      mendRegion(box, true);
      return stage.frame(box);
    }
  } catch (error) {
    complain(`No region could be chosen: ${error.message}`);
  }
  if (choice === mine) stop();
}

function confirmRegion() {
  const box = picking.region;
  const kept = picking.marks.picks.filter((pick) => inBox(pick, box));
  correct({ reviewed: box, kept: kept.map(({ x, y }) => [x, y]) });
  reviewed += 1;
  picking.region = null;
  if (touring) nextRegion();
  else draw();
}

function abandon() {
  [picking.region, touring, choice] = [null, false, null];
  draw();
}

on("sheet", (previous) => {
  const moved = previous?.result.name !== viewer.sheet.result.name;
  if (moved && picking.region) abandon();
  else draw();
});
// Whoever goes on correcting while a region is being chosen must not be taken elsewhere.
on("edit", () => choice && abandon());
stage.root.addEventListener("pointerdown", () => choice && abandon());
$("#guide-start").onclick = nextRegion;
$("#guide-confirm").onclick = confirmRegion;
$("#guide-stop").onclick = stop;
$("#review-all").onclick = () => mendRegion([0, 0, ...stage.size]);
