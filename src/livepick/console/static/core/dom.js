// Everything reaches the page as elements and text nodes, never as markup.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const cell = (content, className = "") => element("td", { className }, content);

export const linkButton = (text, onclick) =>
  element("button", { className: "link", onclick }, text);

/** Leaves equal text alone, so that screen readers and selections are not disturbed. */
export function setText(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

/** Keeps the rows that have not changed, and with them the keyboard's focus. */
export function setRows(parent, rows) {
  const old = new Map([...parent.children].map((row) => [row.outerHTML, row]));
  const wanted = rows.map((row) => {
    const same = old.get(row.outerHTML);
    old.delete(row.outerHTML);
    return same ?? row;
  });
  const kept = new Set(wanted);
  for (const row of [...parent.children]) if (!kept.has(row)) row.remove();
  wanted.forEach((row, i) => {
    if (parent.children[i] !== row) parent.insertBefore(row, parent.children[i] ?? null);
  });
}

export const setItems = (selector, texts) =>
  setRows(
    $(selector),
    texts.map((text) => element("li", {}, text)),
  );

/** Fills a <dl> from [term, value] pairs, skipping those without a value. */
export function setFacts(selector, facts) {
  const known = facts.filter(([, value]) => value);
  $(selector).replaceChildren(
    ...known.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]),
  );
}

const colours = {};
export const colour = (name) =>
  (colours[name] ??= getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));

/** A cleared context that takes CSS pixels and draws at the screen's resolution. */
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [columns, rows] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== columns || canvas.height !== rows) {
    Object.assign(canvas, { width: columns, height: rows });
  }
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(columns / width, rows / height);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  return { context, width, height };
}
