// Corrections on their way to the daemon: sent in order, and again until they are acknowledged.
// Each carries its own id, so sending one twice is harmless. They also outlive a closed tab.

import { complain } from "./alerts.js";
import { ROOT, Refusal, ask } from "./api.js";
import { emit } from "./bus.js";
import { pause } from "./timing.js";

const RETRY_MS = 1000;
// Another daemon may later be served on this port. Too little of the token to give it away.
const PREFIX = `livepick-outbox-${ROOT.pathname.slice(1, 7)}-`;

export const outbox = { waiting: [], queuedEver: 0, obstacle: "", lastWasSaved: false };
let delivery = null;

/** `change` holds a command, its fields, and the name of the file that it concerns. */
export function post(change) {
  const order = String(outbox.queuedEver).padStart(8, "0");
  const key = `${PREFIX}${Date.now()}-${order}`;
  withStorage((storage) => storage.setItem(key, JSON.stringify(change)));
  enqueue(key, change);
}

/** Resolves once the daemon has answered everything posted so far. */
export const delivered = () => delivery;

export function resumeOutbox() {
  withStorage((storage) => {
    const keys = Object.keys(storage).filter((key) => key.startsWith(PREFIX));
    for (const key of keys.sort()) enqueue(key, JSON.parse(storage.getItem(key)));
  });
  addEventListener("beforeunload", (event) => outbox.waiting.length && event.preventDefault());
}

function enqueue(key, change) {
  outbox.waiting.push({ key, ...change });
  outbox.queuedEver += 1;
  delivery ??= deliver();
  emit("outbox");
}

async function deliver() {
  while (outbox.waiting.length) {
    const [change] = outbox.waiting;
    try {
      await ask(change.command, change.fields);
      outbox.lastWasSaved = true;
    } catch (error) {
      outbox.lastWasSaved = false;
      if (!(error instanceof Refusal)) {
        outbox.obstacle = error.message;
        emit("outbox");
        await pause(RETRY_MS);
        continue;
      }
      complain(`A change to ${change.name} was not saved: ${error.message}`);
      emit("refused", change);
    }
    outbox.waiting.shift();
    outbox.obstacle = "";
    withStorage((storage) => storage.removeItem(change.key));
    emit("outbox");
  }
  delivery = null;
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // Storage is full or switched off. The queue in memory and the warning on closing remain.
  }
}
