// Which file is on screen. Its result is a snapshot: while the viewer holds, only the operator
// replaces it, so that neither arrivals nor new models move anything under the pointer.

import { complain } from "../core/alerts.js";
import { Refusal, Unreachable, ask } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { $ } from "../core/dom.js";
import { delivered, outbox } from "../core/outbox.js";
import { session } from "../core/session.js";
import { pause, throttled } from "../core/timing.js";
import { inFront, showView } from "../core/views.js";
import { preview } from "./previews.js";

const FOLLOW_MS = 700; // long enough to see each micrograph of a burst
const OVERTAKE_MS = 500;
const AIMING_MS = 1500; // a pointer that moved this recently may be about to click

export const viewer = {
  // {result, image, imageProblem, edits: own corrections since, outdated: why, if it is}
  sheet: null,
  following: true,
  wanted: null, // the name being loaded
};

let loads = 0;
let fetching = null;
let aimedAt = -Infinity;
let followed = null; // what was last tried, so that a refusal is not repeated

export const showing = (kind) => viewer.sheet?.result.kind === kind;

/** The index among the done files of the one shown, or about to be. */
export function position() {
  const name = viewer.wanted ?? viewer.sheet?.result.name;
  return session.done.findLastIndex((file) => file.name === name);
}

/** Stops following, and drops a load that would replace the file being worked on. */
export function hold() {
  if (!viewer.sheet) return;
  if (viewer.following || viewer.wanted !== viewer.sheet?.result.name) {
    loads += 1;
    viewer.wanted = null;
  }
  viewer.following = false;
  emit("viewer");
}

export function follow() {
  viewer.following = true;
  followed = aimedAt = null;
  emit("viewer");
  keepUp();
}

/** Shows a file and holds it. `command` is "pick", or "result" to leave the picks as stored. */
export function open(name, command = "pick") {
  viewer.following = false;
  showView("live");
  return load(name, command);
}

export async function step(by) {
  const file = session.done[position() + by];
  if (!file || !(await open(file.name))) return;
  const ahead = session.done[position() + by];
  if (ahead?.kind === "picks") prepare(ahead).catch(() => {}); // said when it is opened
}

/** Has a file's image fetched and its picks renewed while the operator looks at another. */
async function prepare({ name, model_version }) {
  await preview(name);
  if (model_version !== liveVersion("picks")) await ask("pick", { name });
}

/** Returns whether the file came on screen: a later load or a hold overtakes this one. */
async function load(name, command) {
  const mine = ++loads;
  const current = () => mine === loads;
  viewer.wanted = name;
  emit("viewer");
  try {
    // With an arrow key held down, skip files rather than queue them all at the daemon.
    await Promise.race([fetching?.catch(() => {}), pause(OVERTAKE_MS)]);
    if (!current()) return false;
    fetching = fetchSheet(name, command, current);
    const sheet = await fetching;
    if (!current()) return false;
    if (viewer.following && aiming()) {
      followed = null;
      return false;
    }
    const previous = viewer.sheet;
    viewer.sheet = sheet;
    document.body.dataset.kind = sheet.result.kind;
    emit("sheet", previous);
    emit("marks");
    return true;
  } catch (error) {
    if (error instanceof Unreachable) followed = null;
    else complain(`${name} cannot be shown: ${error.message}`);
    viewer.following ||= !viewer.sheet;
    return false;
  } finally {
    if (current()) viewer.wanted = null;
    emit("viewer");
  }
}

async function fetchSheet(name, command, current) {
  const sheet = { edits: [], image: null, imageProblem: "", outdated: "" };
  const pictured =
    session.files.get(name)?.kind !== "nuclei" && // a stack's planes are fetched as they are needed
    preview(name).then(
      (image) => (sheet.image = image),
      (error) => (sheet.imageProblem = error.message),
    );
  let queued;
  do {
    // A correction made meanwhile may or may not be in the answer, so ask again.
    await delivered();
    queued = outbox.queuedEver;
    sheet.result = await ask(command, { name }).catch((error) => {
      if (error instanceof Refusal) return ask("result", { name });
      throw error;
    });
    await pictured;
  } while (queued !== outbox.queuedEver && current());
  return sheet;
}

const aiming = () => viewer.sheet && aimedAt && performance.now() - aimedAt < AIMING_MS;

const keepUp = throttled(async () => {
  const newest = session.done.at(-1);
  if (!viewer.following || !newest || !inFront("live") || session.link !== "online") return;
  const state = JSON.stringify([newest.name, newest.revision, session.status.model_version]);
  if (state === followed || aiming()) return;
  const { result } = viewer.sheet ?? {};
  const upToDate = result?.name === newest.name && result.revision >= newest.revision;
  if (upToDate && result.model_version === liveVersion(result.kind)) return;
  followed = state;
  await load(newest.name, "pick");
}, FOLLOW_MS);

export const liveVersion = (kind) =>
  kind === "nuclei" ? session.status.nuclei_model_version : session.status.model_version;

on("files status view", keepUp);
for (const area of [$("#stage"), $("#gallery")]) {
  area.addEventListener("pointermove", () => (aimedAt = performance.now()));
  area.addEventListener("pointerdown", hold);
  area.addEventListener("wheel", () => viewer.following && hold(), { passive: true });
}
