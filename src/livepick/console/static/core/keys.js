// Keys press the visible button that names them in aria-keyshortcuts, or run a bound action.

import { $, $$ } from "./dom.js";

const actions = new Map();

/** `key` is a KeyboardEvent.key, letters in capitals; arrows may have "Shift+" in front. */
export const bindKey = (key, action) => actions.set(key, action);

export function keyName(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return event.shiftKey && key.startsWith("Arrow") ? `Shift+${key}` : key;
}

function belongsToFocus({ target, key }) {
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  if (target.matches("button")) return key === "Enter" || key === " ";
  return target.matches("input, select");
}

addEventListener("keydown", (event) => {
  const key = keyName(event);
  const browsers = (event.ctrlKey || event.metaKey) && (key !== "Z" || event.shiftKey);
  const typedWithAlt = event.altKey && !"[]".includes(key); // as brackets are, on many layouts
  if ((browsers && !event.getModifierState("AltGraph")) || typedWithAlt) return;
  if ($("#help").open || belongsToFocus(event)) return;
  if ($("#stage:active") && key !== "H") return; // a stroke must end on the file where it began
  const button = $$("[aria-keyshortcuts]").find(
    (button) => button.ariaKeyShortcuts.split(" ").includes(key) && button.offsetParent,
  );
  const action = $("#live").hidden ? null : actions.get(key);
  if (!button && !action) return;
  event.preventDefault();
  // A key that is held down may browse and zoom, but must not confirm or undo unseen work.
  if (event.repeat && !/Arrow|^[-+=]$/.test(key)) return;
  if (button) button.click();
  else action();
});

// What was used by mouse gives the focus back, or it would swallow Enter and the arrows.
addEventListener("click", (event) => {
  if (event.detail) event.target.closest("button, input[type=range]")?.blur();
});
