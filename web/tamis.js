// The package's entry. tamis.d.ts describes it.

import { explained, TamisError } from "./error.js";
import { readFiles } from "./files.js";
import { FOLDER, Instance } from "./instance.js";
import { Model } from "./model.js";
import { readPorts } from "./values.js";

/** @import { Call } from "./instance.js" */
/** @import * as api from "./tamis.js" */
/** @typedef {[name: string, value: unknown][]} Settings */

export { TamisError };

/**
 * The C API's options for loading, and those for compiling.
 * @param {api.LoadOptions} options
 * @returns {[Settings, Settings]}
 */
function settingsOf(options) {
  const { precision, inputs, symbols, assertions, inputNodes, outputNodes, pulse, ...rest } =
    options;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) throw new TamisError(`there is no option '${unknown}'`);
  /** @type {(name: string, values: unknown) => Settings} */
  const each = (name, values) => [values ?? []].flat().map((value) => [name, String(value)]);
  /** @type {(pairs: object | undefined, sign: string) => string[]} */
  const joined = (pairs, sign) => Object.entries(pairs ?? {}).map((pair) => pair.join(sign));
  return [
    [
      ...each("input", joined(inputs, ":")),
      ...each("set", joined(symbols, "=")),
      ...each("assert", assertions),
      ...each("input_node", inputNodes),
      ...each("output_node", outputNodes),
      ...each("pulse", pulse),
    ],
    each("precision", precision),
  ];
}

/**
 * @param {Call} call
 * @param {Settings} settings
 */
function writeOptions(call, settings) {
  const { engine } = call;
  const options = call.create((result) => engine._tamis_options_create(result));
  call.later(() => engine._tamis_options_free(options));
  for (const [name, value] of settings) {
    call.check(
      engine._tamis_options_add(options, call.writeText(name), call.writeText(`${value}`)),
    );
  }
  return options;
}

/**
 * Copies the files into the engine's memory for good. Mapping one then makes no second copy.
 * @param {Call} call
 * @param {Map<string, Uint8Array>} files
 */
function storeFiles(call, files) {
  const { engine } = call;
  for (const [name, bytes] of files) {
    const path = FOLDER + name;
    const size = bytes.length;
    const start = call.reserve(size);
    engine.HEAPU8.set(bytes, start);
    try {
      engine.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      Object.defineProperties(engine.FS.create(path), contentsAt(engine, start, size));
    } catch {
      throw new TamisError(`${name} is both a file and a folder`);
    }
  }
}

/**
 * A view of the memory lasts only until that grows, so each access makes its own.
 * @param {Call["engine"]} engine
 * @param {number} start
 * @param {number} size
 */
function contentsAt(engine, start, size) {
  return {
    usedBytes: { value: size },
    contents: { get: () => engine.HEAPU8.subarray(start, start + size) },
  };
}

/**
 * @param {Parameters<typeof api.load>[0]} source
 * @param {api.LoadOptions} [options]
 * @returns {Promise<api.Model>}
 */
export async function load(source, options) {
  try {
    const [loading, compiling] = settingsOf(options ?? {});
    const { entry, files } = await readFiles(source);
    const instance = await Instance.create();
    return instance.use((call) => {
      const { engine } = call;
      storeFiles(call, files);
      const path = call.writeText(FOLDER + entry);
      const model = call.create((result) =>
        engine._tamis_model_load(path, writeOptions(call, loading), result),
      );
      const plan = call.create((result) =>
        engine._tamis_model_compile(model, writeOptions(call, compiling), result),
      );
      return new Model(
        instance,
        plan,
        readPorts(call, (index) => engine._tamis_model_input(model, index)),
        readPorts(call, (index) => engine._tamis_model_output(model, index)),
      );
    });
  } catch (error) {
    throw error instanceof TamisError ? error : explained("cannot load the model", error);
  }
}
