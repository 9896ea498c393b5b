// Loads a model and times it on zeros, away from the page's thread.

import { load } from "../tamis.js";

/** @import { Input, LoadOptions, Port } from "../tamis.js" */

/**
 * @typedef {object} Request
 * @property {Record<string, File>} files
 * @property {LoadOptions["precision"]} precision
 * @property {Record<string, number[]>} shapes Of the inputs, where the user chose them.
 */

/**
 * @typedef {object} Reply
 * @property {readonly Port[]} inputs
 * @property {readonly Port[]} outputs
 * @property {Request["shapes"]} shapes
 * @property {string} report
 * @property {boolean} failed
 */

/**
 * @param {Port["type"]} type
 * @param {number[]} shape
 */
function zeros(type, shape) {
  const count = shape.reduce((product, size) => product * size, 1);
  if (type === "string") return { shape, data: Array(count).fill("") };
  if (type === "f32") return { shape, data: new Float32Array(count) };
  return { shape, data: type?.endsWith("f16") ? new Uint16Array(count) : new Uint8Array(count) };
}

/**
 * @param {() => unknown} work
 * @param {number} duration It is done once, and then until this has passed.
 */
function meanMilliseconds(work, duration) {
  const start = performance.now();
  let count = 0;
  do {
    work();
    count++;
  } while (performance.now() - start < duration);
  return (performance.now() - start) / count;
}

/** @param {MessageEvent<Request>} event */
self.onmessage = async ({ data: { files, precision, shapes } }) => {
  /** @type {Reply} */
  const reply = { inputs: [], outputs: [], shapes, report: "", failed: false };
  try {
    const start = performance.now();
    const model = await load(files, { precision });
    const loading = performance.now() - start;
    reply.inputs = model.inputs;
    reply.outputs = model.outputs;

    /** @type {Record<string, Input>} */
    const inputs = {};
    for (const { name, shape } of model.inputs) {
      shapes[name] ??= (shape ?? []).map((size) => (typeof size === "number" ? size : 1));
    }
    for (const { name, type } of model.inputs) inputs[name] = zeros(type, shapes[name]);
    const first = meanMilliseconds(() => model.run(inputs), 0);
    const later = meanMilliseconds(() => model.run(inputs), 1000);
    reply.report =
      `Loaded in ${loading.toFixed(0)} ms. The first run took ${first.toFixed(1)} ms and later ` +
      `ones ${later.toFixed(2)} ms, in ${(model.memoryBytes / 1e6).toFixed(0)} MB of memory.`;
    model.close();
  } catch (error) {
    reply.report = error instanceof Error ? error.message : String(error);
    reply.failed = true;
  }
  postMessage(reply);
};
