// Who corrected what. Any correction can be undone from here.

import { ask, unlessUnreachable } from "../core/api.js";
import { $, cell, element, setRows } from "../core/dom.js";
import { clock } from "../core/format.js";
import { canWrite } from "../core/session.js";
import { whileInFront } from "../core/views.js";
import { undo } from "../live/editing.js";
import { fileLink } from "./files.js";

const SHOWN = 50;

function describe({ add, remove, resize, junk, reviewed }) {
  const parts = [
    add.length && `added ${add.length}`,
    remove.length && `removed ${remove.length}`,
    resize?.length && `resized ${resize.length}`,
    junk?.length && "painted junk",
    reviewed && "reviewed a region",
  ];
  return parts.filter(Boolean).join(", ");
}

function makeRow(correction) {
  const { correction_id, name, author, time, undone, picks, nuclei } = correction;
  const button = element("button", { onclick: () => undo(correction, false) }, "Undo");
  const row = element(
    "tr",
    { className: undone ? "muted" : "" },
    cell(fileLink(name)),
    cell(describe(picks ?? nuclei), "short"),
    cell(author, "author"),
    cell(clock(time), "short muted"),
    cell(undone ? "undone" : canWrite() ? button : "", "number"),
  );
  row.dataset.id = correction_id; // tells apart rows that read the same
  return row;
}

async function draw() {
  const page = await ask("corrections", { limit: SHOWN }).catch(unlessUnreachable);
  if (!page) return;
  const none = element("tr", {}, element("td", { colSpan: 5, className: "muted" }, "None yet."));
  setRows($("#corrections"), page.corrections.length ? page.corrections.map(makeRow) : [none]);
}

whileInFront("model", "files", draw);
