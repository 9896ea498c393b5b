// Tensors and ports, into the engine's memory and out of it. The offsets are those of the C API's
// structures, whose pointers take 4 bytes.

import { STORAGE } from "./inputs.js";

/** @import { Call } from "./instance.js" */
/** @import { Port, Value } from "./tamis.js" */

/**
 * @template Item
 * @param {number} length
 * @param {(index: number) => Item} item
 */
const listOf = (length, item) => Array.from({ length }, (_, index) => item(index));

/**
 * A tensor that lasts as long as the call.
 * @param {Call} call
 * @param {(result: number) => number} make
 */
function createTensor(call, make) {
  const tensor = call.create(make);
  call.later(() => call.engine._tamis_tensor_free(tensor));
  return tensor;
}

/**
 * @param {Call} call
 * @param {Value} value
 * @returns {number}
 */
export function writeValue(call, value) {
  const { engine } = call;
  const type = call.writeText(value.type);
  return createTensor(call, (result) => {
    if ("parts" in value) {
      const parts = call.writeWords(value.parts.map((part) => writeValue(call, part)));
      return engine._tamis_tensor_of_parts(type, parts, value.parts.length, result);
    }
    const shape = call.write(BigInt64Array.from(value.shape, BigInt));
    const rank = value.shape.length;
    if (value.type === "string") {
      const texts = call.writeTexts(value.data);
      return engine._tamis_tensor_of_strings(shape, rank, texts, value.data.length, result);
    }
    const data = call.write(value.data);
    return engine._tamis_tensor_view(type, shape, rank, data, value.data.byteLength, result);
  });
}

/**
 * @param {Call} call
 * @param {number} tensor
 * @returns {Value}
 */
export function readValue(call, tensor) {
  const { engine } = call;
  const type = /** @type {Value["type"]} */ (call.readText(engine._tamis_tensor_type(tensor)));
  const count = engine._tamis_tensor_count(tensor) >>> 0;
  if (type === "sequence" || type === "optional" || type === "map") {
    const parts = listOf(count, (index) =>
      createTensor(call, (result) => engine._tamis_tensor_part(tensor, index, result)),
    );
    return { type, parts: parts.map((part) => readValue(call, part)) };
  }
  const result = call.allocate(8);
  const sizes = engine._tamis_tensor_shape(tensor, result);
  const shape = listOf(call.readWord(result), (axis) => call.readInt64(sizes + 8 * axis));
  if (type === "string") {
    const data = listOf(count, (index) => {
      call.check(engine._tamis_tensor_string(tensor, index, result));
      return call.readText(call.readWord(result), call.readWord(result + 4));
    });
    return { type, shape, data };
  }
  const start = engine._tamis_tensor_data(tensor, result) >>> 0;
  const { buffer } = engine.HEAPU8.slice(start, start + call.readWord(result));
  return /** @type {Value} */ ({ type, shape, data: new STORAGE[type].array(buffer) });
}

/**
 * @param {Call} call
 * @param {number} port
 * @returns {Port}
 */
function readPort(call, port) {
  const textAt = (/** @type {number} */ place) => call.readText(call.readWord(place));
  const type = /** @type {Port["type"]} */ (textAt(port + 4) || null);
  const shape = listOf(call.readWord(port + 12), (axis) => {
    const dimension = call.readWord(port + 8) + 16 * axis;
    const size = call.readInt64(dimension);
    return size < 0 ? textAt(dimension + 8) : size;
  });
  const timeAxis = call.readInt64(port + 16);
  const timing = timeAxis < 0 ? {} : { timeAxis, delay: call.readInt64(port + 24) };
  return Object.freeze({
    name: textAt(port),
    type,
    shape: type && Object.freeze(shape),
    ...timing,
  });
}

/**
 * @param {Call} call
 * @param {(index: number) => number} portAt Gives 0 past the last.
 */
export function readPorts(call, portAt) {
  const ports = [];
  for (let index = 0; portAt(index) !== 0; index++) ports.push(readPort(call, portAt(index)));
  return Object.freeze(ports);
}
