// An image that can be zoomed and panned, with a scene drawn over it on a second canvas.
// Image coordinates have pixel centres at whole numbers, so the image begins at -0.5.

import { freshContext } from "../core/dom.js";
import { clamp } from "../core/format.js";
import { oncePerFrame } from "../core/timing.js";
import { listenToPointer } from "./gestures.js";

const GLIDE_MS = 160;
const MOST_SCALE = 24; // screen pixels per image pixel
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Stage {
  /** {paint(context), click(point), drag?(point, event), hover?(point)}; see gestures.js. */
  scene = null;
  bare = false; // true hides the scene
  onMoved = () => {};
  image = null;
  size = [1, 1];
  stretch = 1; // height of a pixel over its width
  view = { scale: 1, left: 0, top: 0 };
  #goal = this.view;
  #fitted = true;
  #imageChanged = true;

  constructor(root) {
    this.root = root;
    [this.imageCanvas, this.sceneCanvas] = root.querySelectorAll("canvas");
    listenToPointer(this);
    new ResizeObserver(() => {
      if (this.root.clientWidth) this.#move(this.#fitted ? this.#whole() : this.#goal, false);
    }).observe(root);
  }

  /** Keeps the zoom if the image has the size of the last one. */
  show(image, size, stretch = 1) {
    const resized = String([size, stretch]) !== String([this.size, this.stretch]);
    Object.assign(this, { image, size, stretch });
    if (resized) this.fit(false);
    this.#imageChanged = true;
    this.redraw();
  }

  toScreen(x, y) {
    const { scale, left, top } = this.view;
    return [left + (x + 0.5) * scale, top + (y + 0.5) * scale * this.stretch];
  }

  toImage(x, y) {
    const { scale, left, top } = this.view;
    return [(x - left) / scale - 0.5, (y - top) / (scale * this.stretch) - 0.5];
  }

  get middle() {
    return [this.root.clientWidth / 2, this.root.clientHeight / 2];
  }

  /** The nearest point that the daemon takes as inside the image. */
  inside = (point) => point.map((value, axis) => clamp(value, 0, this.size[axis] - 1));

  contains = (point) =>
    point.every((value, axis) => value >= -0.5 && value < this.size[axis] - 0.5);

  fit(glide = true) {
    this.#move(this.#whole(), glide);
    this.#fitted = true;
  }

  /** Fills most of the stage with a box of the image. */
  frame(box) {
    this.#fitted = false;
    this.#move(this.#around(box, 0.8), true);
  }

  zoom(factor, [x, y] = this.middle) {
    const { scale, left, top } = this.#goal;
    if (scale * factor <= this.#whole().scale) return this.fit();
    const by = Math.min(scale * factor, Math.max(MOST_SCALE, scale)) / scale;
    this.#fitted = false;
    this.#move({ scale: scale * by, left: x - (x - left) * by, top: y - (y - top) * by }, true);
  }

  /** Moves by screen pixels, as far as leaves the image under the middle of the stage. */
  pan(right, down) {
    const { scale, left, top } = this.view;
    const [x, y] = this.middle;
    const [width, height] = [this.size[0] * scale, this.size[1] * scale * this.stretch];
    this.#fitted = false;
    const moved = {
      left: clamp(left + right, x - width, x),
      top: clamp(top + down, y - height, y),
    };
    this.#move({ scale, ...moved }, false);
  }

  redraw = oncePerFrame(() => {
    if (!this.root.clientWidth) return;
    if (this.#imageChanged) this.#drawImage();
    this.#imageChanged = false;
    const { context } = freshContext(this.sceneCanvas);
    if (!this.bare) this.scene?.paint(context);
  });

  #drawImage() {
    const { context } = freshContext(this.imageCanvas);
    const { scale, left, top } = this.view;
    const [width, height] = [this.size[0] * scale, this.size[1] * scale * this.stretch];
    if (!this.image) return;
    // Plain sampling of a much finer image would bring back the noise that averaging removed.
    if (this.image.width > 2 * width * devicePixelRatio) context.imageSmoothingQuality = "medium";
    context.drawImage(this.image, left, top, width, height);
  }

  #whole() {
    return this.#around([0, 0, ...this.size], 1);
  }

  #around([x0, y0, x1, y1], share) {
    const [x, y] = this.middle;
    const fits = Math.min((2 * x) / (x1 - x0), (2 * y) / ((y1 - y0) * this.stretch));
    const scale = share * fits || 1; // a hidden stage has no size
    const left = x - ((x0 + x1) / 2) * scale;
    return { scale, left, top: y - ((y0 + y1) / 2) * scale * this.stretch };
  }

  #move(goal, glide) {
    const [from, began] = [this.view, performance.now()];
    this.#goal = goal;
    const advance = () => {
      if (this.#goal !== goal) return;
      const left = glide && !calm.matches ? 1 - (performance.now() - began) / GLIDE_MS : 0;
      const between = (key) => goal[key] + (from[key] - goal[key]) * Math.max(left, 0) ** 2;
      this.view = { scale: between("scale"), left: between("left"), top: between("top") };
      this.#imageChanged = true;
      this.redraw();
      this.onMoved();
      if (left > 0) requestAnimationFrame(advance);
    };
    advance();
  }
}
