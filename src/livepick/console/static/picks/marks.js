// What is drawn on a micrograph: its result, at a threshold, with the operator's edits on top.
// The rules are the daemon's, so that the picture does not change when its answer is loaded.

export const inBox = ({ x, y }, [x0, y0, x1, y1]) => x >= x0 && x < x1 && y >= y0 && y < y1;

const inDisc = ({ x, y }, [cx, cy, radius]) => (x - cx) ** 2 + (y - cy) ** 2 <= radius ** 2;

/** The pick nearest to a point, if one lies within `reach`. */
export function nearest(picks, [x, y], reach) {
  let [best, least] = [null, reach ** 2];
  for (const pick of picks) {
    const distance = (pick.x - x) ** 2 + (pick.y - y) ** 2;
    if (distance <= least) [best, least] = [pick, distance];
  }
  return best;
}

/** `threshold` is null for the picks as the daemon made them. */
export function applyEdits(result, edits, threshold) {
  const marks = {
    picks: threshold === null ? [...result.picks] : picksAbove(result, threshold),
    removed: [...result.removed],
    reviewed: [...result.reviewed],
    junk: [...result.junk],
  };
  for (const edit of edits) applyEdit(marks, edit, result.diameter_px / 2);
  return marks;
}

function picksAbove({ picks, candidates }, threshold) {
  const below = candidates.map(([x, y, score]) => ({ x, y, score, origin: "model" }));
  return [...picks, ...below].filter((pick) => pick.origin !== "model" || pick.score >= threshold);
}

function applyEdit(marks, { add = [], remove = [], junk = [], reviewed, kept }, radius) {
  for (const point of remove) {
    const gone = nearest(marks.picks, point, radius);
    marks.picks = marks.picks.filter((pick) => pick !== gone);
    marks.removed.push(point);
  }
  for (const [x, y] of add) {
    marks.removed = marks.removed.filter((point) => !inDisc({ x, y }, [...point, radius / 2]));
    marks.picks.push({ x, y, score: 1, origin: "added" });
  }
  if (reviewed) confirm(marks, reviewed, kept);
  if (junk.length) {
    marks.junk.push(...junk);
    marks.picks = marks.picks.filter((pick) => !junk.some((disc) => inDisc(pick, disc)));
  }
}

function confirm(marks, box, kept) {
  const others = marks.picks.filter((pick) => pick.origin === "added" || !inBox(pick, box));
  const added = new Set(others.map(({ x, y }) => String([x, y])));
  const confirmed = kept.filter((point) => !added.has(String(point)));
  marks.picks = [
    ...others,
    ...confirmed.map(([x, y]) => ({ x, y, score: 1, origin: "confirmed" })),
  ];
  marks.reviewed.push(box);
}
