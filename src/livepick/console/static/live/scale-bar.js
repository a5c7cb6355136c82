// A bar of a round length under the image.

import { on } from "../core/bus.js";
import { $, setText } from "../core/dom.js";
import { stage } from "./display.js";

const MOST_WIDTH_PX = 110;
let pixel = { size: 1, unit: "px" };

export function setPixelSize(size, unit) {
  pixel = { size, unit };
  draw();
}

function draw() {
  const perScreenPixel = pixel.size / stage.view.scale;
  const most = MOST_WIDTH_PX * perScreenPixel;
  const decade = 10 ** Math.floor(Math.log10(most));
  const length = ([5, 2].find((digit) => digit * decade <= most) ?? 1) * decade;
  $("#scale span").style.width = `${length / perScreenPixel}px`;
  setText("#scale span", `${Number(length.toPrecision(1))} ${pixel.unit}`);
}

on("zoom", draw);
