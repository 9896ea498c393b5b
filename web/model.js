import { explained, TamisError } from "./error.js";
import { prepare } from "./inputs.js";
import { readValue, writeValue } from "./values.js";

/** @import { Call, Instance } from "./instance.js" */
/** @import * as api from "./tamis.js" */
/** @typedef {[name: string, value: api.Value][]} Bindings */

/**
 * @param {Record<string, api.Input>} inputs
 * @param {readonly api.Port[]} ports
 * @returns {Bindings}
 */
function bind(inputs, ports) {
  const names = () => ports.map((port) => port.name).join(", ") || "none";
  if (Object.prototype.toString.call(inputs) !== "[object Object]") {
    throw new TamisError(`expected an object with the inputs by name: ${names()}`);
  }
  return Object.entries(inputs).map(([name, input]) => {
    const port = ports.find((port) => port.name === name);
    if (!port) throw new TamisError(`the model has no input '${name}'; it has ${names()}`);
    try {
      return [name, prepare(input, port)];
    } catch (error) {
      throw explained(`input '${name}'`, error);
    }
  });
}

/**
 * @param {Call} call
 * @param {number} state
 * @param {Bindings} bindings
 * @param {boolean} isLast
 * @param {readonly api.Port[]} ports The outputs.
 */
function advance(call, state, bindings, isLast, ports) {
  const { engine } = call;
  const inputs = call.writeWords(
    bindings.flatMap(([name, value]) => [call.writeText(name), writeValue(call, value)]),
  );
  const outputs = call.write(new Uint32Array(2 * ports.length));
  call.check(
    engine._tamis_state_run(state, inputs, bindings.length, +isLast, 0, outputs, ports.length),
  );
  return Object.fromEntries(
    ports.map(({ name }, index) => {
      const tensor = call.readWord(outputs + 8 * index + 4);
      call.later(() => engine._tamis_tensor_free(tensor));
      return [name, readValue(call, tensor)];
    }),
  );
}

/** @implements {api.Stream} */
class Stream {
  #model;
  #instance;
  #state;
  /** @type {Bindings | null} The latest chunk, without its frames. */
  #ending = null;

  /**
   * @param {Model} model
   * @param {Instance} instance
   * @param {number} state
   */
  constructor(model, instance, state) {
    this.#model = model;
    this.#instance = instance;
    this.#state = state;
  }

  /** @param {Record<string, api.Input>} inputs */
  push(inputs) {
    const ports = this.#model.inputs;
    const bindings = bind(inputs, ports);
    const outputs = this.#advance(bindings, false);
    this.#ending = bindings.map(([name, value]) => {
      const axis = ports.find((port) => port.name === name)?.timeAxis;
      if (axis === undefined || "parts" in value) return [name, value];
      const empty = { ...value, shape: value.shape.with(axis, 0), data: value.data.slice(0, 0) };
      return [name, /** @type {api.Tensor} */ (empty)];
    });
    return outputs;
  }

  end() {
    try {
      if (this.#state !== 0 && !this.#ending) throw new TamisError("the stream has had no chunk");
      return this.#advance(this.#ending ?? [], true);
    } finally {
      this.close();
    }
  }

  close() {
    if (!this.#instance.isClosed) {
      this.#instance.use(({ engine }) => engine._tamis_state_free(this.#state));
    }
    this.#state = 0;
  }

  /**
   * @param {Bindings} bindings
   * @param {boolean} isLast
   */
  #advance(bindings, isLast) {
    if (this.#state === 0) throw new TamisError("the stream is closed");
    return this.#instance.use((call) =>
      advance(call, this.#state, bindings, isLast, this.#model.outputs),
    );
  }
}

/** @implements {api.Model} */
export class Model {
  #instance;
  #plan;

  /**
   * @param {Instance} instance
   * @param {number} plan
   * @param {readonly api.Port[]} inputs
   * @param {readonly api.Port[]} outputs
   */
  constructor(instance, plan, inputs, outputs) {
    this.#instance = instance;
    this.#plan = plan;
    this.inputs = inputs;
    this.outputs = outputs;
  }

  get memoryBytes() {
    return this.#instance.memoryBytes;
  }

  /** @param {Record<string, api.Input>} inputs */
  run(inputs) {
    const bindings = bind(inputs, this.inputs);
    return this.#instance.use((call) => {
      const state = this.#createState(call);
      call.later(() => call.engine._tamis_state_free(state));
      return advance(call, state, bindings, true, this.outputs);
    });
  }

  stream() {
    if (this.inputs.every((port) => port.timeAxis === undefined)) {
      throw new TamisError("the model has no time axis: load it with a pulse");
    }
    const state = this.#instance.use((call) => this.#createState(call));
    return new Stream(this, this.#instance, state);
  }

  close() {
    this.#instance.close();
  }

  /** @param {Call} call */
  #createState(call) {
    return call.create((result) => call.engine._tamis_state_create(this.#plan, result));
  }
}
