// Draws the marks of a micrograph.

import { colour } from "../core/dom.js";
import { clamp } from "../core/format.js";
import { stage } from "../live/display.js";
import { circle, outline } from "../live/drawing.js";

const LEAST_RADIUS_PX = 1.5;
const MOST_COPIED_RADIUS_PX = 30;

export const radiusOnScreen = (radius) => Math.max(radius * stage.view.scale, LEAST_RADIUS_PX);

export function paintMarks(context, { picks, removed, reviewed, junk }, diameter) {
  const radius = radiusOnScreen(diameter / 2);
  const [width, height] = stage.middle.map((half) => 2 * half + radius);
  const visible = (x, y) => x > -radius && y > -radius && x < width && y < height;
  const lineWidth = clamp(radius / 7, 1.1, 2.2);

  paintJunk(context, junk);
  for (const box of reviewed) {
    context.beginPath();
    context.rect(...onScreen(box));
    outline(context, "confirmed", 1);
  }
  for (const point of removed) {
    const [x, y] = stage.toScreen(...point);
    const arm = clamp(radius / 2.5, 2.5, 7);
    context.beginPath();
    for (const side of [-arm, arm]) {
      context.moveTo(x - arm, y - side);
      context.lineTo(x + arm, y + side);
    }
    outline(context, "removed", lineWidth);
  }
  const centres = {};
  for (const pick of picks) {
    const centre = stage.toScreen(pick.x, pick.y);
    if (visible(...centre)) (centres[pick.origin] ??= []).push(centre);
  }
  for (const origin in centres) paintRings(context, centres[origin], radius, origin, lineWidth);
}

/** Thousands of small rings are copied from one picture, which is far quicker than stroking. */
function paintRings(context, centres, radius, name, lineWidth) {
  const stroke = (target, [x, y]) => {
    target.beginPath();
    circle(target, x, y, radius);
    outline(target, name, lineWidth);
  };
  if (radius > MOST_COPIED_RADIUS_PX) return centres.forEach((centre) => stroke(context, centre));
  const { a: across, d: down } = context.getTransform();
  const half = Math.ceil((radius + lineWidth + 1) * across);
  const ring = new OffscreenCanvas(2 * half, 2 * half);
  const inRing = ring.getContext("2d");
  inRing.setTransform(across, 0, 0, across, half, half);
  stroke(inRing, [0, 0]);
  const picture = ring.transferToImageBitmap();
  context.resetTransform();
  for (const [x, y] of centres) {
    context.drawImage(picture, Math.round(x * across) - half, Math.round(y * down) - half);
  }
  context.scale(across, down);
}

export function paintJunk(context, discs) {
  context.beginPath();
  for (const [x, y, radius] of discs)
    circle(context, ...stage.toScreen(x, y), radiusOnScreen(radius));
  context.fillStyle = `${colour("removed")}48`;
  context.fill();
}

export function paintRing(context, [x, y], radius, name, width) {
  context.beginPath();
  circle(context, ...stage.toScreen(x, y), radius);
  outline(context, name, width);
}

/** Dims all but the box. */
export function paintRegion(context, box) {
  context.beginPath();
  context.rect(0, 0, stage.root.clientWidth, stage.root.clientHeight);
  context.rect(...onScreen(box));
  context.fillStyle = `${colour("well")}80`;
  context.fill("evenodd");
  context.beginPath();
  context.rect(...onScreen(box));
  outline(context, "selected");
}

function onScreen([x0, y0, x1, y1]) {
  const { scale } = stage.view;
  return [...stage.toScreen(x0, y0), (x1 - x0) * scale, (y1 - y0) * scale];
}
