// Outlines of nuclei. An ellipse is [z, y, x, a, b, angle], with semi-axes in x pixels, so
// distances along y are multiplied by `stretch`, the voxel's height over its width.

export const ellipseAt = (nucleus, slice) => nucleus.ellipses.find(([z]) => z === slice);

/** Below 1 inside the ellipse, 0 at its centre. */
export function depthIn([, cy, cx, a, b, angle], [x, y], stretch) {
  const [dx, dy, cos, sin] = [x - cx, (y - cy) * stretch, Math.cos(angle), Math.sin(angle)];
  return Math.hypot((dx * cos + dy * sin) / a, (dy * cos - dx * sin) / b);
}

/** Where a row crosses the ellipse, as [left, right]; null if it passes by. */
export function chord([, cy, cx, a, b, angle], y, stretch) {
  const [dy, cos, sin] = [(y - cy) * stretch, Math.cos(angle), Math.sin(angle)];
  const halfHeightSquared = (a * sin) ** 2 + (b * cos) ** 2;
  if (dy ** 2 >= halfHeightSquared) return null;
  const middle = cx + (dy * sin * cos * (a * a - b * b)) / halfHeightSquared;
  const half = (a * b * Math.sqrt(halfHeightSquared - dy ** 2)) / halfHeightSquared;
  return [middle - half, middle + half];
}

/** The nuclei as they will roughly be once the daemon has refitted with these edits. */
export function applyEdits(nuclei, edits) {
  const isAt = (nucleus, point) => nucleus.centre.every((value, axis) => value === point[axis]);
  for (const { remove = [], resize = [] } of edits) {
    nuclei = nuclei.filter((nucleus) => !remove.some((point) => isAt(nucleus, point)));
    for (const [z, y, x, factor] of resize) {
      nuclei = nuclei.map((one) => (isAt(one, [z, y, x]) ? resized(one, factor) : one));
    }
  }
  return nuclei;
}

function resized(nucleus, factor) {
  const scaled = ([z, y, x, a, b, angle]) => [z, y, x, a * factor, b * factor, angle];
  return { ...nucleus, origin: "resized", ellipses: nucleus.ellipses.map(scaled) };
}
