// Which of Live, Collection and Model is in front. The address remembers it.

import { emit, on } from "./bus.js";
import { $, $$ } from "./dom.js";
import { throttled } from "./timing.js";

const REDRAW_MS = 500;
const tabs = $$("[data-view]");

export const inFront = (view) => !$(`#${view}`).hidden;

export function showView(view) {
  for (const tab of tabs) {
    tab.ariaPressed = tab.dataset.view === view;
    $(`#${tab.dataset.view}`).hidden = tab.dataset.view !== view;
  }
  history.replaceState(null, "", `#${view}`);
  emit("view");
}

export function restoreView() {
  const view = location.hash.slice(1);
  showView(tabs.some((tab) => tab.dataset.view === view) ? view : "live");
}

/** Calls `draw` when the view comes to the front, and on the topics while it is there. */
export function whileInFront(view, topics, draw) {
  on(
    `view ${topics}`,
    throttled(() => inFront(view) && draw(), REDRAW_MS),
  );
}

for (const tab of tabs) tab.onclick = () => showView(tab.dataset.view);
