// How modules tell each other of changes.
//
//   status   session.status or the link changed      sheet    another result is on screen
//   files    session.files changed                   marks    what is drawn on it changed
//   event    one event of the daemon's log           viewer   following, loading or staleness
//   outbox   a change was queued or settled          view     another view is in front
//   refused  the daemon declined a queued change     focus    the slice or selected nucleus
//   image    another image of the same file arrived  zoom     the main stage moved
//   edit     the operator corrected or undid

const listeners = new Map();

export function on(topics, listener) {
  for (const topic of topics.split(" ")) {
    listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
  }
}

export function emit(topic, detail) {
  for (const listener of listeners.get(topic) ?? []) listener(detail);
}
