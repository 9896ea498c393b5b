// Runs a graph once a frame, on its own last outputs.

import { load } from "../tamis.js";
import { element } from "./elements.js";

/** @import { Model, Tensor } from "../tamis.js" */
/** @typedef {Record<"next_u" | "next_v" | "colours", Tensor<"f32">>} Outputs */

const PRESETS = {
  Coral: { feed: 0.0545, kill: 0.062 },
  Maze: { feed: 0.029, kill: 0.057 },
  Cells: { feed: 0.0367, kill: 0.0649 },
  Waves: { feed: 0.014, kill: 0.045 },
};

const dish = element("dish", HTMLCanvasElement);
const graph = element("graph", HTMLTextAreaElement);
const problem = element("graph-error", HTMLElement);
const presets = element("presets", HTMLElement);
const pace = element("pace", HTMLElement);

/** @type {Model<Outputs> | null} */
let model = null;
let rates = PRESETS.Coral;
/** @type {Float32Array} */
let u = new Float32Array();
let v = u;
let milliseconds = 0;

/** @param {unknown} error */
function complain(error) {
  problem.textContent = error instanceof Error ? error.message : String(error);
}

/**
 * @param {number} x
 * @param {number} y
 */
function seed(x, y) {
  for (let row = Math.max(y - 2, 0); row < Math.min(y + 3, dish.height); row++) {
    const start = row * dish.width;
    v.fill(0.6, start + Math.max(x - 2, 0), start + Math.max(Math.min(x + 3, dish.width), 0));
  }
}

function startAgain() {
  u = new Float32Array(dish.width * dish.height);
  v = new Float32Array(u.length);
  const anywhere = (/** @type {number} */ size) => Math.floor(Math.random() * size);
  for (let count = 0; count < 24; count++) seed(anywhere(dish.width), anywhere(dish.height));
}

async function compile() {
  const text = graph.value;
  try {
    /** @type {Model<Outputs>} */
    const next = await load({ "graph.nnef": text });
    if (text !== graph.value) return next.close();
    model?.close();
    model = next;
    problem.textContent = "";
    const [height, width] = (model.inputs[0].shape ?? []).slice(-2).map(Number);
    if (width === dish.width && height === dish.height) return;
    Object.assign(dish, { width, height });
    startAgain();
  } catch (error) {
    if (text === graph.value) complain(error);
  }
}

function drawFrame() {
  requestAnimationFrame(drawFrame);
  if (!model) return;
  try {
    const start = performance.now();
    const { next_u, next_v, colours } = model.run({ u, v, ...rates });
    milliseconds += (performance.now() - start - milliseconds) / 8;
    pace.textContent = `${milliseconds.toFixed(1)} ms a run`;
    u = next_u.data;
    v = next_v.data;
    const image = new ImageData(new Uint8ClampedArray(colours.data), dish.width, dish.height);
    dish.getContext("2d")?.putImageData(image, 0, 0);
  } catch (error) {
    complain(error);
    model.close();
    model = null;
  }
}

for (const [name, preset] of Object.entries(PRESETS)) {
  const button = presets.appendChild(document.createElement("button"));
  button.textContent = name;
  button.ariaPressed = String(preset === rates);
  button.onclick = () => {
    rates = preset;
    for (const other of presets.children) other.ariaPressed = String(other === button);
  };
}

/** @param {PointerEvent} event */
function draw({ buttons, offsetX, offsetY }) {
  const scale = dish.width / dish.clientWidth;
  if (buttons !== 0) seed(Math.round(offsetX * scale), Math.round(offsetY * scale));
}

dish.onpointerdown = draw;
dish.onpointermove = draw;
element("again", HTMLButtonElement).onclick = startAgain;
graph.oninput = compile;
graph.value = await (await fetch("patterns.nnef")).text();
await compile();
drawFrame();
