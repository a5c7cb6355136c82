// Turns the pointer into clicks, drags, pans and zooms on a stage.
// A scene claims a drag by returning {move(point), end()} from `drag`; other drags pan.

import { clamp } from "../core/format.js";

const CLICK_SLACK_PX = 5;
const ZOOM_PER_WHEEL_PX = 0.0025;
const PINCH_GAIN = 4; // a trackpad reports pinches as small wheel turns with Ctrl
const PX_PER_WHEEL_LINE = 30;

export function listenToPointer(stage) {
  const { root } = stage;
  let press = null;

  function onScreen(event) {
    const { left, top } = root.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function release() {
    press?.drag?.end();
    press = null;
    root.classList.remove("panning");
  }

  root.addEventListener("pointerdown", (event) => {
    if (press) return;
    root.setPointerCapture(event.pointerId);
    const at = onScreen(event);
    const point = stage.toImage(...at);
    const primary = event.button === 0;
    press = { at, point, primary, drag: (primary && stage.scene?.drag?.(point, event)) || null };
  });

  root.addEventListener("pointermove", (event) => {
    const at = onScreen(event);
    stage.scene?.hover?.(stage.toImage(...at));
    if (!press) return;
    if (press.drag) return press.drag.move(stage.toImage(...at));
    const [right, down] = [at[0] - press.at[0], at[1] - press.at[1]];
    press.panned ||= Math.hypot(right, down) > CLICK_SLACK_PX;
    if (!press.panned) return;
    root.classList.add("panning");
    stage.pan(right, down);
    press.at = at;
  });

  root.addEventListener("pointerup", () => {
    const clicked = press?.primary && !press.drag && !press.panned;
    if (clicked && stage.contains(press.point)) stage.scene?.click(stage.inside(press.point));
    release();
  });

  root.addEventListener("pointercancel", release);
  root.addEventListener("pointerleave", () => stage.scene?.hover?.(null));
  root.addEventListener("contextmenu", (event) => event.preventDefault());
  root.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? PX_PER_WHEEL_LINE : 1);
    const turned = clamp(pixels * (event.ctrlKey ? PINCH_GAIN : 1), -300, 300);
    stage.zoom(Math.exp(-turned * ZOOM_PER_WHEEL_PX), onScreen(event));
  });
}
