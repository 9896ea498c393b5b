// Shows the ports of the user's model, which a worker loads and times.

import { element } from "./elements.js";

/** @import { Port } from "../tamis.js" */
/** @import { Reply, Request } from "./worker.js" */

const files = element("files", HTMLInputElement);
const precision = element("precision", HTMLSelectElement);
const table = element("ports", HTMLTableElement);
const report = element("report", HTMLElement);

/** @type {Worker | undefined} */
let worker;
/** @type {Request["shapes"]} */
let shapes = {};

/**
 * @param {"input" | "output"} role
 * @param {Port} port
 */
function addRow(role, { name, type, shape }) {
  const row = table.insertRow();
  for (const text of [role, name, type ?? "?", shape ? `[${shape.join(", ")}]` : "?"]) {
    row.insertCell().textContent = text;
  }
  if (role === "output" || !shape?.some((size) => typeof size === "string")) return;
  const field = row.insertCell().appendChild(document.createElement("input"));
  field.ariaLabel = `The shape to try for ${name}`;
  field.value = shapes[name].join(", ");
  field.onchange = () => {
    shapes[name] = field.value.split(",").map(Number);
    inspect();
  };
}

function inspect() {
  if (!files.files?.length) return;
  report.className = "";
  report.textContent = "Working…";
  // Ending the worker is how a long run is cancelled.
  worker?.terminate();
  worker = new Worker("worker.js", { type: "module" });
  worker.onmessage = (/** @type {MessageEvent<Reply>} */ { data }) => {
    shapes = data.shapes;
    table.replaceChildren();
    for (const port of data.inputs) addRow("input", port);
    for (const port of data.outputs) addRow("output", port);
    report.className = data.failed ? "error" : "";
    report.textContent = data.report;
  };
  const named = Object.fromEntries(Array.from(files.files, (file) => [file.name, file]));
  worker.postMessage({ files: named, precision: precision.value, shapes });
}

files.onchange = () => {
  shapes = {};
  inspect();
};
precision.onchange = inspect;
