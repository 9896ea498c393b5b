// From what the caller gives to tensors of an input's own type. Nothing here enters the engine.

import { TamisError } from "./error.js";

/** @import { Container, Data, ElementType, Input, Port, Scalar, Value } from "./tamis.js" */

/**
 * @typedef {object} Storage
 * @property {{ new (from: any): ArrayBufferView & Record<number, any>, name: string }} array
 * @property {[number, number]} [range] Of the values, where the array holds more.
 * @property {true} [isBits] Numbers cannot be converted to it.
 */

/** @type {Storage} */
const BYTE_OF_BITS = { array: Uint8Array, isBits: true };

/**
 * The first type of each array is the one that the array stands for by itself.
 * @type {Record<Exclude<ElementType, "string">, Storage>}
 */
export const STORAGE = {
  f32: { array: Float32Array },
  f64: { array: Float64Array },
  i8: { array: Int8Array },
  i16: { array: Int16Array },
  i32: { array: Int32Array },
  i64: { array: BigInt64Array },
  u8: { array: Uint8Array },
  u16: { array: Uint16Array },
  u32: { array: Uint32Array },
  u64: { array: BigUint64Array },
  bool: { array: Uint8Array, range: [0, 1] },
  i2: { array: Int8Array, range: [-2, 1] },
  i4: { array: Int8Array, range: [-8, 7] },
  u2: { array: Uint8Array, range: [0, 3] },
  u4: { array: Uint8Array, range: [0, 15] },
  f16: { array: Uint16Array, isBits: true },
  bf16: { array: Uint16Array, isBits: true },
  f8e4m3fn: BYTE_OF_BITS,
  f8e4m3fnuz: BYTE_OF_BITS,
  f8e5m2: BYTE_OF_BITS,
  f8e5m2fnuz: BYTE_OF_BITS,
  f8e8m0: BYTE_OF_BITS,
  f6e2m3: { ...BYTE_OF_BITS, range: [0, 63] },
  f6e3m2: { ...BYTE_OF_BITS, range: [0, 63] },
  f4e2m1: { ...BYTE_OF_BITS, range: [0, 15] },
};

const DEEPEST_NESTING = 8;

/** @param {unknown} data */
const kindOf = (data) => (ArrayBuffer.isView(data) ? Reflect.get(data, Symbol.toStringTag) : null);

/**
 * @param {ArrayLike<Scalar>} data
 * @param {string} type
 */
function convert(data, type) {
  if (type === "string") {
    const texts = Array.from(data);
    if (texts.every((text) => typeof text === "string")) return texts;
    throw new TamisError("expected strings");
  }
  if (!Object.hasOwn(STORAGE, type)) throw new TamisError(`expected parts, or a type of elements`);
  const { array, range, isBits } = STORAGE[/** @type {keyof STORAGE} */ (type)];
  const isHeld = kindOf(data) === array.name || (type === "f16" && kindOf(data) === "Float16Array");
  if (isHeld && !range) return data;
  if (isBits && !isHeld) throw new TamisError(`expected the bits of ${type} in a ${array.name}`);

  const converted = new array(data.length);
  const isFloat = type === "f32" || type === "f64";
  const isBig = array.name.startsWith("Big");
  for (let index = 0; index < data.length; index++) {
    const given = data[index];
    const value = typeof given === "boolean" ? Number(given) : given;
    let fits = typeof value === "bigint" || (isFloat && typeof value === "number");
    fits ||= Number.isSafeInteger(value);
    if (fits) converted[index] = isBig ? BigInt(/** @type {number} */ (value)) : Number(value);
    const held = converted[index];
    // biome-ignore lint/suspicious/noDoubleEquals: it compares numbers with big integers exactly.
    fits &&= isFloat || (held == value && (!range || (held >= range[0] && held <= range[1])));
    if (!fits) throw new TamisError(`its element ${index} is no ${type}`);
  }
  return converted;
}

/**
 * @param {number} count
 * @param {Port["shape"] | undefined} wanted
 */
function inferShape(count, wanted) {
  if (!wanted) return [count];
  const fixed = wanted.filter((size) => typeof size === "number");
  const step = fixed.reduce((product, size) => product * size, 1);
  const open = wanted.length - fixed.length;
  if (open > 1) throw new TamisError(`[${wanted}] has several open sizes: give { data, shape }`);
  if (open === 0 ? count !== step : count % step !== 0) {
    throw new TamisError(`${count} elements do not make [${wanted}]`);
  }
  return wanted.map((size) => (typeof size === "number" ? size : count / step));
}

/** @param {ArrayLike<Scalar>} data */
function inferType(data) {
  if (typeof data[0] === "string") return "string";
  if (kindOf(data) === "Float16Array") return "f16";
  const found = Object.entries(STORAGE).find(([, { array }]) => array.name === kindOf(data));
  if (!found) throw new TamisError("its type is not known: give { data, type }");
  return found[0];
}

/**
 * @param {Input} input
 * @param {Port} [port] None for a container's parts.
 * @returns {Value}
 */
export function prepare(input, port, depth = 0) {
  if (input === null || input === undefined) throw new TamisError(`it is ${input}`);
  if (typeof input === "object" && "parts" in input) {
    if (depth === DEEPEST_NESTING) throw new TamisError("its containers nest too deep");
    const parts = Array.from(input.parts, (part) => prepare(part, undefined, depth + 1));
    return { type: /** @type {Container["type"]} */ (String(input.type)), parts };
  }
  /** @type {{ data: Data, shape?: readonly number[], type?: string }} */
  const given = typeof input === "object" && "data" in input ? input : { data: input };
  const data = typeof given.data === "object" ? given.data : [given.data];
  if (!Array.isArray(data) && !kindOf(data)) throw new TamisError("expected an array of elements");
  const type = given.type ?? port?.type ?? inferType(data);
  const shape = Array.from(given.shape ?? inferShape(data.length, port?.shape));
  if (!shape.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw new TamisError(`[${shape}] is no shape`);
  }
  if (shape.reduce((product, size) => product * size, 1) !== data.length) {
    throw new TamisError(`${data.length} elements do not make [${shape}]`);
  }
  return /** @type {Value} */ ({ type, shape, data: convert(data, type) });
}
