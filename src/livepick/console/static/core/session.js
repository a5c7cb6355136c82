// The page's copy of the daemon's status and file list, kept current through its events.

import { complain } from "./alerts.js";
import { ROOT, Refusal, ask, unlessUnreachable } from "./api.js";
import { emit } from "./bus.js";
import { throttled } from "./timing.js";

const POLL_MS = 2000; // waiting files and training have no events
const STATUS_PATIENCE_MS = 8000;
const STATE_AFTER = { picks: "done", nuclei: "done", failed: "failed", ignored: "ignored" };
const SUMMARY = ["revision", "model_version", "count", "total_drift_px", "junk_share", "rejected"];

export const session = {
  link: "connecting", // or online, offline, denied (our token), refused (our key)
  refusal: "",
  status: null,
  files: new Map(), // by name, in the order found
  done: [], // those of the files that have a result
  listed: false,
};

let stream = null;
let lastSeq = 0;
let lastId = 0;
let unapplied = [];

export const canWrite = () => session.status?.read_only === false;

export function connect() {
  poll();
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
}

/** Sends a command that changes a setting; says so if that fails. Returns whether it worked. */
export async function command(name, fields) {
  try {
    await ask(name, fields);
  } catch (error) {
    complain(`That did not work: ${error.message}`);
    return false;
  }
  await refresh();
  return true;
}

async function refresh() {
  try {
    const status = await ask("status", {}, AbortSignal.timeout(STATUS_PATIENCE_MS));
    if (status.run_id !== session.status?.run_id) session.listed = false;
    Object.assign(session, { status, link: "online" });
  } catch (error) {
    session.link = error instanceof Refusal ? "refused" : error.denied ? "denied" : "offline";
    session.refusal = error.message;
  }
  emit("status");
}

const poll = throttled(async () => {
  // A browser allows six connections to a host, so hidden tabs give theirs up.
  if (!document.hidden || !session.status) await refresh();
  if (document.hidden || session.link !== "online" || !session.listed) closeStream();
  if (session.link === "online") catchUp();
}, 300);

const catchUp = throttled(() => updateFiles().catch(unlessUnreachable), 100);

async function updateFiles() {
  if (!session.listed) {
    const files = new Map();
    lastSeq = await listFiles(files, 0);
    unapplied = [];
    Object.assign(session, { files, listed: true });
    announceFiles();
  }
  if (!stream && !document.hidden) openStream();
  // Only these: a later event may name a file that the listing below does not hold yet.
  const events = [...unapplied];
  if (events.some((event) => event.type in STATE_AFTER && !session.files.has(event.name))) {
    await listFiles(session.files, lastId);
  }
  unapplied.splice(0, events.length);
  events.forEach(applyToFile);
  for (const event of events) emit("event", event);
  if (events.length) announceFiles();
}

/** Adds the files after an id; returns the event from which the listing must be followed. */
async function listFiles(files, after) {
  let seq, page;
  do {
    page = await ask("files", { after, limit: 5000 });
    seq ??= page.last_seq;
    for (const file of page.files) {
      files.delete(file.name); // found anew: it belongs at the end
      files.set(file.name, file);
      after = file.id;
    }
  } while (page.more);
  lastId = after;
  return seq;
}

function applyToFile(event) {
  const file = session.files.get(event.name);
  if (!file || !(event.type in STATE_AFTER)) return;
  Object.assign(file, { state: STATE_AFTER[event.type], reason: event.reason });
  if (file.state === "done") file.kind = event.type;
  for (const key of SUMMARY) file[key] = event[key];
}

function announceFiles() {
  session.done = [...session.files.values()].filter((file) => file.state === "done");
  emit("files");
}

function openStream() {
  stream = new EventSource(new URL(`events/${lastSeq}`, ROOT));
  stream.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    lastSeq = event.seq;
    unapplied.push(event);
    catchUp();
    poll();
  };
  stream.onerror = () => {
    closeStream(); // its own retry would start again from the first `lastSeq`
    poll();
  };
}

function closeStream() {
  stream?.close();
  stream = null;
}
