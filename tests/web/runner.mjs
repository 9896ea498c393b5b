// Serves the package to the Python tests: a line of JSON for each command, with bytes in base64.

import { createInterface } from "node:readline";
import { STORAGE } from "../../build/wasm/package/inputs.js";
import { load, TamisError } from "../../build/wasm/package/tamis.js";

const bytesOf = (text) => new Uint8Array(Buffer.from(text, "base64"));
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

function decode(value) {
  if (value.parts) return { ...value, parts: value.parts.map(decode) };
  if (value.type === "string") return value;
  return { ...value, data: new STORAGE[value.type].array(bytesOf(value.data).buffer) };
}

const encode = (_, value) =>
  ArrayBuffer.isView(value) ? Buffer.from(value.buffer).toString("base64") : value;

let model;
const commands = {
  async load(source, options) {
    model?.close();
    const files = typeof source === "string" ? bytesOf(source) : mapValues(source, bytesOf);
    model = await load(files, options);
    return [model.inputs, model.outputs];
  },
  run: (inputs) => model.run(mapValues(inputs, decode)),
  stream(chunks) {
    const stream = model.stream();
    return [...chunks.map((chunk) => stream.push(mapValues(chunk, decode))), stream.end()];
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...rest] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await commands[command](...rest) }, encode));
  } catch (error) {
    if (!(error instanceof TamisError)) throw error;
    console.log(JSON.stringify({ error: error.message }));
  }
}
