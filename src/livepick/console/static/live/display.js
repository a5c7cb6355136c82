// The main stage and how it looks: zoom, tones, hiding the marks, and use by keyboard.

import { emit, on } from "../core/bus.js";
import { $ } from "../core/dom.js";
import { bindKey, keyName } from "../core/keys.js";
import { Stage } from "./stage.js";
import { hold, viewer } from "./viewer.js";

const ZOOM_STEP = 1.6;
const PAN_STEP_PX = 12;
const MOST_BLUR_DIAMETERS = 0.12;
const MOST_BLUR_VOXELS = 3;
const PANS = { Left: [1, 0], Right: [-1, 0], Up: [0, 1], Down: [0, -1] };

export const stage = new Stage($("#stage"));

function applyTones() {
  const { contrast, brightness, smoothing } = $("#display").elements;
  const tones = `brightness(${2 ** brightness.value}) contrast(${2 ** contrast.value})`;
  const changed = Number(contrast.value) || Number(brightness.value) ? tones : "";
  const widest = viewer.sheet?.result.diameter_px * MOST_BLUR_DIAMETERS || MOST_BLUR_VOXELS;
  const blur = smoothing.value * widest * stage.view.scale;
  stage.imageCanvas.style.filter = `${blur ? `blur(${blur}px)` : ""} ${changed}`.trim();
  $("#side canvas").style.filter = changed;
  $("#gallery").style.setProperty("--tones", changed || "none");
}

function setBare(bare) {
  stage.bare = bare;
  stage.redraw();
}

stage.onMoved = () => {
  applyTones();
  emit("zoom");
};
on("marks tool", stage.redraw);
$("#display").oninput = applyTones;
$("#display-reset").onclick = () => {
  $("#display").reset();
  applyTones();
};
$("#zoom-in").onclick = () => stage.zoom(ZOOM_STEP);
$("#zoom-out").onclick = () => stage.zoom(1 / ZOOM_STEP);
$("#zoom-fit").onclick = () => stage.fit();

bindKey("H", () => setBare(true));
addEventListener("keyup", (event) => keyName(event) === "H" && setBare(false));
addEventListener("blur", () => setBare(false));

for (const [arrow, [right, down]] of Object.entries(PANS)) {
  bindKey(`Shift+Arrow${arrow}`, () => {
    hold();
    stage.root.classList.add("aiming");
    stage.pan(right * PAN_STEP_PX, down * PAN_STEP_PX);
    stage.scene?.hover?.(stage.toImage(...stage.middle));
  });
}
bindKey("X", () => {
  // The first press only shows where the next will land.
  const aimed = stage.root.classList.contains("aiming");
  stage.root.classList.add("aiming");
  if (aimed) stage.scene?.click(stage.inside(stage.toImage(...stage.middle)));
});
stage.root.addEventListener("pointermove", () => stage.root.classList.remove("aiming"));
