import { $, element } from "./dom.js";

const INFORM_MS = 5000;
const MOST_ALERTS = 4;

function show(className, ...content) {
  const alert = element("p", { className }, ...content);
  $("#alerts").append(alert);
  if ($("#alerts").children.length > MOST_ALERTS + 1) $("#offline").nextElementSibling.remove();
  return alert;
}

export function inform(text) {
  const alert = show("alert", text);
  setTimeout(() => alert.remove(), INFORM_MS);
}

/** Stays until it is dismissed. */
export function complain(text) {
  const dismiss = element("button", { onclick: () => alert.remove() }, "Dismiss");
  const alert = show("alert error", text, dismiss);
}
