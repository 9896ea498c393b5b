// What Emscripten makes of the C API. The build exports just the functions that are named here.

type Pointer = number;
type Status = number;

export interface Engine {
  /** Replaced whenever the memory grows. */
  HEAPU8: Uint8Array<ArrayBuffer>;
  FS: {
    mkdirTree(path: string): void;
    create(path: string): object;
  };

  _malloc(bytes: number): Pointer;
  _free(memory: Pointer): void;

  _tamis_last_error(): Pointer;
  _tamis_options_create(options: Pointer): Status;
  _tamis_options_add(options: Pointer, name: Pointer, value: Pointer): Status;
  _tamis_options_free(options: Pointer): void;

  _tamis_tensor_view(
    type: Pointer,
    shape: Pointer,
    rank: number,
    data: Pointer,
    bytes: number,
    tensor: Pointer,
  ): Status;
  _tamis_tensor_of_strings(
    shape: Pointer,
    rank: number,
    strings: Pointer,
    count: number,
    tensor: Pointer,
  ): Status;
  _tamis_tensor_of_parts(type: Pointer, parts: Pointer, count: number, tensor: Pointer): Status;
  _tamis_tensor_free(tensor: Pointer): void;
  _tamis_tensor_type(tensor: Pointer): Pointer;
  _tamis_tensor_shape(tensor: Pointer, rank: Pointer): Pointer;
  _tamis_tensor_data(tensor: Pointer, bytes: Pointer): Pointer;
  _tamis_tensor_count(tensor: Pointer): number;
  _tamis_tensor_string(tensor: Pointer, index: number, string: Pointer): Status;
  _tamis_tensor_part(tensor: Pointer, index: number, part: Pointer): Status;

  _tamis_model_load(path: Pointer, options: Pointer, model: Pointer): Status;
  _tamis_model_input(model: Pointer, index: number): Pointer;
  _tamis_model_output(model: Pointer, index: number): Pointer;
  _tamis_model_compile(model: Pointer, options: Pointer, plan: Pointer): Status;

  _tamis_state_create(plan: Pointer, state: Pointer): Status;
  _tamis_state_free(state: Pointer): void;
  _tamis_state_run(
    state: Pointer,
    inputs: Pointer,
    inputCount: number,
    isLast: number,
    options: Pointer,
    outputs: Pointer,
    outputCount: number,
  ): Status;
}

export default function createEngine(settings: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance) => void,
  ): object;
  printErr(line: string): void;
}): Promise<Engine>;
