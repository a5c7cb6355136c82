// The last few images, so that stepping back and forth costs nothing.

import { askPreview } from "../core/api.js";
import { on } from "../core/bus.js";

const KEPT = 24;
const FIRST_SIDE = 1024;
const SAME_PIXELS = ["new", "model", "threshold", "correction"];
const cache = new Map();

/** `view` holds volume, channel and z or y for a stack. */
export function preview(name, view = {}) {
  const fields = { name, max_side: FIRST_SIDE, ...view };
  const key = JSON.stringify(fields);
  const entry = cache.get(key) ?? { name, image: askPreview(fields) };
  entry.image.catch(() => cache.delete(key));
  cache.delete(key);
  cache.set(key, entry);
  if (cache.size > KEPT) cache.delete(cache.keys().next().value);
  return entry.image;
}

on("event", ({ name, cause }) => {
  if (!cause || SAME_PIXELS.includes(cause)) return;
  for (const [key, entry] of cache) if (entry.name === name) cache.delete(key);
});
