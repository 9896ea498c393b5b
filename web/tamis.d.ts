/** What a file holds. A string is its text. */
export type Bytes = ArrayBuffer | ArrayBufferView | Blob | string;

/**
 * The array that holds each type. Floats that JavaScript lacks are held as their bits, and the
 * types below 8 bits take a byte each.
 */
export interface Elements {
  f32: Float32Array;
  f64: Float64Array;
  f16: Uint16Array;
  bf16: Uint16Array;
  f8e4m3fn: Uint8Array;
  f8e4m3fnuz: Uint8Array;
  f8e5m2: Uint8Array;
  f8e5m2fnuz: Uint8Array;
  f8e8m0: Uint8Array;
  f6e2m3: Uint8Array;
  f6e3m2: Uint8Array;
  f4e2m1: Uint8Array;
  i2: Int8Array;
  i4: Int8Array;
  i8: Int8Array;
  i16: Int16Array;
  i32: Int32Array;
  i64: BigInt64Array;
  u2: Uint8Array;
  u4: Uint8Array;
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  u64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
}
export type ElementType = keyof Elements;
export type ContainerType = "sequence" | "optional" | "map";

/** A row-major array. It is the caller's own, and outlives the model. */
export type Tensor<Type extends ElementType = ElementType> = {
  [Each in Type]: { type: Each; shape: number[]; data: Elements[Each] };
}[Type];

/** A sequence has any number of parts, an optional none or one, and a map its keys and values. */
export interface Container<Part = Value> {
  type: ContainerType;
  parts: Part[];
}
export type Value = Tensor | Container;

export type Scalar = number | bigint | boolean | string;
export type Data = ArrayLike<Scalar> | Scalar;

/**
 * The type may be left to the model's input, and so may the shape if at most one of its sizes is
 * open. Numbers are converted, but an integer type takes only those that it holds exactly.
 */
export type Input =
  | Data
  | { data: Data; shape?: readonly number[]; type?: ElementType }
  | Container<Input>;

/** An input or an output of a model. */
export interface Port {
  readonly name: string;
  /** It and the shape are null if only a run can tell. */
  readonly type: ElementType | ContainerType | null;
  /** A size that depends on symbols is an expression, such as `"2*S+1"`. */
  readonly shape: readonly (number | string)[] | null;
  /** In a model with a `pulse`, the axis along which it streams. */
  readonly timeAxis?: number;
  /** How many of its own frames a streaming output holds back until the stream ends. */
  readonly delay?: number;
}

export interface LoadOptions {
  /** `"exact"` by default. The others let products of floats run in integers. */
  precision?: "exact" | "balanced" | "fast";
  /** Shapes and types of inputs, such as `{ image: "1,3,S,S,f32" }`. */
  inputs?: Record<string, string>;
  /** Fixed values for symbols, such as `{ S: 224 }`. */
  symbols?: Record<string, number>;
  /** What holds for the rest, such as `"S>=32"`. */
  assertions?: readonly string[];
  /** Values or nodes to take the place of the model's own inputs. */
  inputNodes?: readonly string[];
  /** The same for its outputs. */
  outputNodes?: readonly string[];
  /** Makes it take a stream in chunks, such as `8`, or `"T=8"` to name the time. */
  pulse?: number | string;
}

/** A compiled model, with a memory of its own. `Outputs` says what the caller knows of it. */
export interface Model<Outputs = Record<string, Value>> {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /** The size of its memory, which only grows; 0 once it is closed. */
  readonly memoryBytes: number;
  /** Runs one pass on the calling thread, and gives the outputs by name. */
  run(inputs: Record<string, Input>): Outputs;
  /** Begins a sequence, in a model that was loaded with a `pulse`. */
  stream(): Stream<Outputs>;
  /** Lets go of its memory, and ends its streams. */
  close(): void;
}

/** All that one sequence carries from a chunk to the next. */
export interface Stream<Outputs = Record<string, Value>> {
  /** Takes a chunk of any length, and gives the frames that are ready. */
  push(inputs: Record<string, Input>): Outputs;
  /** Gives the frames that were held back, and closes the stream. */
  end(): Outputs;
  close(): void;
}

/** Every failure, with the engine's message. */
export class TamisError extends Error {}

/**
 * Loads and compiles a model: one ONNX file or NNEF archive, or else files by name, such as an NNEF
 * folder's or those of an ONNX model with external data. The model keeps none of the given arrays.
 */
export function load<Outputs = Record<string, Value>>(
  source: Exclude<Bytes, string> | Record<string, Bytes>,
  options?: LoadOptions,
): Promise<Model<Outputs>>;
