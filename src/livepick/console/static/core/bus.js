// How modules tell each other of changes. The topics:
//
//   status   session.status or the link changed
//   files    session.files changed
//   event    one event of the daemon's log
//   outbox   a change was queued, settled or held up
//   refused  the daemon declined a queued change
//   view     another view is in front
//   viewer   following or loading began or ended
//   sheet    another result is on screen; "marks" follows
//   marks    what is drawn on the image changed
//   image    another image of the same file arrived
//   edit     the operator corrected or undid
//   tool     another tool was chosen
//   zoom     the main stage moved
//   focus    the slice, channel or selected nucleus changed

const listeners = new Map();

export function on(topics, listener) {
  for (const topic of topics.split(" ")) {
    listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
  }
}

export function emit(topic, detail) {
  for (const listener of listeners.get(topic) ?? []) listener(detail);
}
