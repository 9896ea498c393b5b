// From what the caller gives to the files that the engine reads.

import { explained, TamisError } from "./error.js";

/** @import { Bytes } from "./tamis.js" */

/**
 * Null for anything else. It also knows the arrays of other frames and contexts.
 * @param {unknown} value
 */
async function bytesOf(value) {
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  const kind = Object.prototype.toString.call(value);
  if (kind.endsWith("ArrayBuffer]")) return new Uint8Array(/** @type {ArrayBuffer} */ (value));
  if (kind.endsWith(" Blob]") || kind.endsWith(" File]")) {
    return new Uint8Array(await /** @type {Blob} */ (value).arrayBuffer());
  }
  return null;
}

/** @param {Uint8Array} bytes */
async function gunzip(bytes) {
  let room = Math.min(2 ** 30 + 20 * bytes.length, 2 ** 31);
  const limit = new TransformStream({
    transform(chunk, controller) {
      room -= chunk.length;
      if (room < 0) throw new Error("it holds more than 2 GiB, or 1 GiB and 20 times its size");
      controller.enqueue(chunk);
    },
  });
  const packed = new Blob([/** @type {BlobPart} */ (bytes)]).stream();
  const reader = packed.pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit).getReader();
  /** @type {Uint8Array[]} */
  const chunks = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    chunks.push(next.value);
  }
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

/**
 * The graph that lies least deep, since submodels have theirs too; or else the one model's file.
 * @param {string[]} names
 */
function entryOf(names) {
  const depthOf = (/** @type {string} */ name) => name.split("/").length;
  const graphs = names.filter((name) => /(^|\/)graph\.nnef$/.test(name));
  const least = Math.min(...graphs.map(depthOf));
  let found = graphs.filter((name) => depthOf(name) === least);
  if (found.length === 0) found = names.filter((name) => /\.(onnx|tar|tgz|gz)$/i.test(name));
  const [entry, other] = found.length > 0 ? found : names;
  if (entry === undefined || other !== undefined) {
    throw new TamisError("expected one graph.nnef, .onnx file or archive among the files");
  }
  return entry;
}

/**
 * @param {Bytes | Record<string, Bytes>} source
 * @returns {Promise<{ entry: string, files: Map<string, Uint8Array> }>}
 */
export async function readFiles(source) {
  const lone = await bytesOf(source);
  if (lone === null && Object.prototype.toString.call(source) !== "[object Object]") {
    throw new TamisError("expected a model's bytes, or its files by name: fetch or read it first");
  }
  /** @type {[string, unknown][]} */
  const named = lone === null ? Object.entries(source) : [["the model", lone]];
  const entry = entryOf(named.map(([name]) => name));
  const files = new Map();
  for (const [name, value] of named) {
    if (name.split("/").some((part) => /^\.{0,2}$|\0/.test(part))) {
      throw new TamisError(`${JSON.stringify(name)} is not a path within the model's folder`);
    }
    let bytes = typeof value === "string" ? new TextEncoder().encode(value) : await bytesOf(value);
    if (bytes === null) throw new TamisError(`${name}: expected bytes or a text`);
    if ((name === entry || name.endsWith(".nnef.tgz")) && bytes[0] === 0x1f && bytes[1] === 0x8b) {
      bytes = await gunzip(bytes).catch((error) => {
        throw explained(`${name}: cannot unpack the gzip data`, error);
      });
    }
    files.set(name, bytes);
  }
  return { entry, files };
}
