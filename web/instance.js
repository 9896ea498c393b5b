// One instance of the module. Each model has its own, since that is the only way to give memory
// back, and since a trap then takes no other model with it.

import createEngine from "./engine.js";
import { explained, TamisError } from "./error.js";

/** @import { Engine } from "./engine.js" */

/** Where a model's files lie, in the instance's own file system. */
export const FOLDER = "/files/";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compile() {
  const url = new URL("engine.wasm", import.meta.url);
  // Bundlers would try to resolve an import of Node's module.
  const node = Reflect.get(globalThis, "process")?.getBuiltinModule?.("node:fs");
  if (node && url.protocol === "file:") return WebAssembly.compile(node.readFileSync(url));
  const response = await fetch(url);
  if (!response.ok) throw new TamisError(`${url} gives status ${response.status}`);
  // Only this way does a browser keep the optimised code for the next visit.
  return response.headers.get("Content-Type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** The C API for the length of one piece of work, and what that has yet to free. */
export class Call {
  /** @type {(() => void)[]} */
  #cleanups = [];
  #view;

  /** @param {Engine} engine */
  constructor(engine) {
    this.engine = engine;
    this.#view = new DataView(engine.HEAPU8.buffer);
  }

  get memory() {
    const { buffer } = this.engine.HEAPU8;
    if (this.#view.buffer !== buffer) this.#view = new DataView(buffer);
    return this.#view;
  }

  /** @param {() => void} cleanup */
  later(cleanup) {
    this.#cleanups.push(cleanup);
  }

  finish() {
    for (const cleanup of this.#cleanups) cleanup();
  }

  /** @param {number} status */
  check(status) {
    if (status === 0) return;
    const message = this.readText(this.engine._tamis_last_error()).replaceAll(FOLDER, "");
    // The engine names the model and then its file, which here are one.
    throw new TamisError(message.replace("graph.nnef: graph.nnef: ", "graph.nnef: "));
  }

  /**
   * The handle that a function writes to its last argument.
   * @param {(result: number) => number} make
   */
  create(make) {
    const result = this.allocate(4);
    this.check(make(result));
    return this.readWord(result);
  }

  /**
   * Memory that outlasts the call.
   * @param {number} bytes
   */
  reserve(bytes) {
    const pointer = bytes < 2 ** 32 ? this.engine._malloc(bytes) >>> 0 : 0;
    if (pointer === 0) throw new TamisError(`out of memory: cannot allocate ${bytes} bytes`);
    return pointer;
  }

  /** @param {number} bytes */
  allocate(bytes) {
    const pointer = this.reserve(bytes);
    this.later(() => this.engine._free(pointer));
    return pointer;
  }

  /** @param {ArrayBufferView} array */
  write({ buffer, byteOffset, byteLength }) {
    const pointer = this.allocate(byteLength);
    this.engine.HEAPU8.set(new Uint8Array(buffer, byteOffset, byteLength), pointer);
    return pointer;
  }

  /** @param {number[]} words */
  writeWords(words) {
    return this.write(Uint32Array.from(words));
  }

  /** @param {string} text */
  writeText(text) {
    if (text.includes("\0")) throw new TamisError("a name or an option holds a NUL");
    return this.write(encoder.encode(`${text}\0`));
  }

  /**
   * As an array of `tamis_text`.
   * @param {string[]} texts
   */
  writeTexts(texts) {
    const encoded = texts.map((text) => encoder.encode(text));
    return this.writeWords(encoded.flatMap((bytes) => [this.write(bytes), bytes.length]));
  }

  /** @param {number} pointer */
  readWord(pointer) {
    return this.memory.getUint32(pointer >>> 0, true);
  }

  /** @param {number} pointer */
  readInt64(pointer) {
    return Number(this.memory.getBigInt64(pointer >>> 0, true));
  }

  /**
   * @param {number} pointer
   * @param {number} [size] By default up to a NUL.
   */
  readText(pointer, size) {
    const rest = this.engine.HEAPU8.subarray(pointer >>> 0);
    return decoder.decode(rest.subarray(0, size ?? rest.indexOf(0)));
  }
}

export class Instance {
  /** @type {Engine | null} */
  #engine;
  #whyClosed = "the model is closed";

  /** @param {Engine} engine */
  constructor(engine) {
    this.#engine = engine;
  }

  static async create() {
    try {
      compiled ??= compile();
      const module = await compiled;
      const engine = await new Promise((resolve, reject) => {
        createEngine({
          instantiateWasm: (imports, receive) =>
            WebAssembly.instantiate(module, imports).then(receive).catch(reject),
          printErr() {},
        }).then(resolve, reject);
      });
      return new Instance(engine);
    } catch (error) {
      compiled = undefined;
      throw explained("cannot start the engine", error);
    }
  }

  get isClosed() {
    return this.#engine === null;
  }

  get memoryBytes() {
    return this.#engine?.HEAPU8.length ?? 0;
  }

  close() {
    this.#engine = null;
  }

  /**
   * @template Result
   * @param {(call: Call) => Result} work It may throw only a `TamisError`.
   */
  use(work) {
    if (this.#engine === null) throw new TamisError(this.#whyClosed);
    const call = new Call(this.#engine);
    try {
      const result = work(call);
      call.finish();
      return result;
    } catch (error) {
      if (error instanceof TamisError) {
        call.finish();
        throw error;
      }
      // A trap or a full stack stopped the engine half way, so its memory cannot be trusted.
      this.close();
      this.#whyClosed = "the model was closed by an earlier failure: load it again";
      throw explained("the engine stopped, and the model is closed", error);
    }
  }
}
