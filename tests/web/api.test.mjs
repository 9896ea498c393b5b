import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { gzipSync } from "node:zlib";
import { load, TamisError } from "../../build/wasm/package/tamis.js";

const PACKAGE = new URL("../../build/wasm/package/", import.meta.url);

const graph = (inputs, body, head = "") => ({
  "graph.nnef": `version 1.0;
    extension KHR_enable_fragment_definitions, KHR_enable_operator_expressions;
    extension tract_registry tract_core; extension tract_symbol N; extension tract_symbol M;
    ${head} graph g(${inputs}) -> (y) { ${body} }`,
});
const DOUBLE = graph("x", "x = external(shape = [N, 2]); y = x + x;");
const copyOf = (type) =>
  graph("x", `x = tract_core_external(shape = [N], datum_type = '${type}'); y = copy(x);`);
const failure = (message) => (error) => {
  assert.ok(error instanceof TamisError, error);
  assert.match(error.message, message);
  return true;
};
const doubles = (model) => assert.deepEqual([...model.run({ x: [1, 2] }).y.data], [2, 4]);

function inFolder(context) {
  const folder = mkdtempSync(`${tmpdir()}/tamis-`);
  context.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

function tarOf(context, files) {
  const cwd = inFolder(context);
  for (const [name, content] of Object.entries(files)) writeFileSync(`${cwd}/${name}`, content);
  return execFileSync("tar", ["-c", "."], { cwd });
}

test("the module stays under 3 MB", () => {
  const sizeOf = (name) => statSync(new URL(name, PACKAGE)).size;
  assert.ok(sizeOf("engine.wasm") + sizeOf("engine.js") < 3e6);
});

test("the packed package is imported by its name", (context) => {
  const cwd = inFolder(context);
  mkdirSync(`${cwd}/node_modules/tamis`, { recursive: true });
  const archive = new URL("../tamis.tgz", PACKAGE).pathname;
  execFileSync("tar", ["-xf", archive, "--strip-components=1", "-C", "node_modules/tamis"], {
    cwd,
  });
  const program = `import { load } from "tamis";
    console.log((await load(${JSON.stringify(DOUBLE)})).run({ x: [3, 4] }).y.data.join());`;
  const output = execFileSync("node", ["--input-type=module", "-e", program], { cwd });
  assert.equal(String(output), "6,8\n");
});

test("ports show their symbols, and shapes follow from the data", async () => {
  const model = await load(DOUBLE);
  assert.deepEqual(model.inputs, [{ name: "x", type: "f32", shape: ["N", 2] }]);
  assert.deepEqual(model.outputs, [{ name: "y", type: "f32", shape: ["N", 2] }]);
  const first = model.run({ x: new Float32Array([9, 1, 2, 3, 4]).subarray(1) }).y;
  assert.deepEqual(model.run({ x: { data: [], shape: [0, 2] } }).y.shape, [0, 2]);
  assert.equal(model.run({ x: new Float32Array(4e6).fill(1) }).y.data.at(-1), 2);
  model.close();
  assert.deepEqual(first, { type: "f32", shape: [2, 2], data: new Float32Array([2, 4, 6, 8]) });
  assert.deepEqual((await load(DOUBLE, { symbols: { N: 3 } })).inputs[0].shape, [3, 2]);
  assert.deepEqual((await load(DOUBLE, { inputs: { x: "5,2,f32" } })).outputs[0].shape, [5, 2]);
});

test("numbers are converted only where nothing is lost", async () => {
  const cases = {
    i64: [BigInt64Array.of(1n, -(2n ** 63n)), [1, -(2n ** 63n)], [0.5, 2n ** 63n, 2 ** 53, "1"]],
    u8: [Uint8Array.of(0, 255), Int32Array.of(0, 255), [256, -1, Number.NaN, null]],
    bool: [Uint8Array.of(1, 0), [true, false], [2]],
    f32: [Float32Array.of(0.1, Number.NaN), [0.1, Number.NaN], ["1", undefined, [1]]],
    f16: [Uint16Array.of(0x3c00), Uint16Array.of(0x3c00), [1]],
  };
  for (const [type, [expected, given, refused]] of Object.entries(cases)) {
    const model = await load(copyOf(type));
    assert.deepEqual(model.run({ x: given }).y.data, expected);
    for (const value of refused) {
      assert.throws(() => model.run({ x: [value] }), failure(RegExp(`^input 'x': .*${type}`)));
    }
  }
});

test("wrong inputs are named, and the model goes on", async () => {
  const model = await load(DOUBLE);
  for (const [inputs, message] of [
    [{}, /input 'x' is missing/],
    [{ z: [1, 2] }, /no input 'z'; it has x/],
    [[[1, 2]], /inputs by name: x/],
    [undefined, /inputs by name/],
    [{ x: null }, /input 'x': it is null/],
    [{ x: {} }, /expected an array/],
    [{ x: [1, 2, 3] }, /3 elements do not make \[N,2\]/],
    [{ x: { data: [1, 2], shape: [2, 2] } }, /2 elements do not make \[2,2\]/],
    [{ x: { data: [1, 2], shape: [-1, -2] } }, /is no shape/],
    [{ x: { data: [1, 2, 3], shape: [1, 3] } }, /input 'x'.*3/],
    [{ x: { data: [1, 2], type: "i32" } }, /input 'x'.*i32/],
  ]) {
    assert.throws(() => model.run(inputs), failure(message));
    doubles(model);
  }
  assert.throws(() => model.stream(), failure(/load it with a pulse/));
});

test("an archive loads from any kind of bytes, plain or gzipped", async (context) => {
  const tar = tarOf(context, DOUBLE);
  const packed = gzipSync(tar);
  for (const source of [tar, new Uint8Array(packed).buffer, new Blob([packed]), { a: packed }]) {
    doubles(await load(source));
  }
  const model = await load(tar);
  tar.fill(0);
  doubles(model);
});

test("what is no model is refused", async (context) => {
  const tar = tarOf(context, DOUBLE);
  for (const [source, message, options] of [
    [new Uint8Array(), /^the model: /],
    [Buffer.from("<!doctype html><title>Not found</title>"), /^the model: /],
    [tar.subarray(0, 1100), /^the model: .*cut short/],
    [gzipSync(tar).subarray(0, 60), /^the model: cannot unpack/],
    ["model.onnx", /fetch or read it first/],
    [Promise.resolve(tar), /fetch or read it first/],
    [{}, /expected one graph.nnef/],
    [{ "a.onnx": tar, "b.onnx": tar }, /expected one graph.nnef/],
    [{ ...DOUBLE, "../w.dat": tar }, /not a path within/],
    [{ ...DOUBLE, w: 3 }, /^w: expected bytes/],
    [{ ...DOUBLE, w: tar, "w/x": tar }, /both a file and a folder/],
    [graph("x", "x = external(shape = [2]); y = nothing(x);"), /^graph.nnef: line .*nothing/],
    [graph("x", "x = external(shape = [2]); y = x * 1e999;"), /64 bits hold/],
    [DOUBLE, /precision.*balanced/, { precision: "balancd" }],
    [DOUBLE, /no option 'threads'/, { threads: 2 }],
  ]) {
    await assert.rejects(load(source, options), failure(message));
  }
  doubles(await load(DOUBLE));
});

test("a lack of memory is an error that the model survives", async () => {
  const sums = "x = external(shape = [N, 1]); z = external(shape = [1, M]); y = x + z;";
  const model = await load(graph("x, z", sums));
  // The last would be a small size if it were cut to 32 bits.
  for (const columns of [2 ** 15 - 1, 2 ** 20, 2 ** 15 + 1]) {
    const inputs = { x: new Float32Array(2 ** 15), z: new Float32Array(columns) };
    assert.throws(() => model.run(inputs), failure(/out of memory/));
    assert.deepEqual([...model.run({ x: [1, 2], z: [10] }).y.data], [11, 12]);
  }
});

test("addresses above 2 GiB work", async () => {
  const model = await load({ ...DOUBLE, ballast: new Uint8Array(2 ** 31 - 1) });
  assert.ok(model.memoryBytes > 2 ** 31);
  assert.equal(model.run({ x: new Float32Array(4e6).fill(1) }).y.data.at(-1), 2);
  assert.throws(() => model.run({}), failure(/input 'x' is missing/));
  model.close();
});

test("runs, failures and streams leave no memory behind", async () => {
  const model = await load(DOUBLE, { pulse: "N=1" });
  const work = () => {
    const stream = model.stream();
    stream.push({ x: [1, 2] });
    assert.throws(() => stream.push({ x: { data: [1], shape: [1, 1] } }));
    stream.end();
    doubles(model);
  };
  work();
  const before = model.memoryBytes;
  for (let count = 0; count < 20_000; count++) work();
  assert.equal(model.memoryBytes, before);
});

test("closed models give their memory back, even if they are still referred to", async () => {
  const ballast = new Uint8Array(32 << 20).fill(1);
  const before = process.memoryUsage.rss();
  const models = [];
  while (models.length < 50) {
    models.push(await load({ ...DOUBLE, ballast }));
    models.at(-1).close();
  }
  assert.ok(process.memoryUsage.rss() - before < 20 * ballast.length);
});

test("use after close is an error", async () => {
  const model = await load(DOUBLE, { pulse: "N=1" });
  const [ended, open] = [model.stream(), model.stream()];
  ended.push({ x: [1, 2] });
  assert.deepEqual(ended.end().y.shape, [0, 2]);
  assert.throws(() => ended.push({ x: [1, 2] }), failure(/the stream is closed/));
  model.close();
  model.close();
  assert.equal(model.memoryBytes, 0);
  for (const use of [() => doubles(model), () => model.stream(), () => open.push({ x: [1, 2] })]) {
    assert.throws(use, failure(/the model is closed/));
  }
  open.close();
});

test("a long graph runs, and endless nesting is refused", async () => {
  const steps = Array.from({ length: 5000 }, (_, n) => `v${n + 1} = softmax(v${n}, axes = [0]);`);
  const long = await load(graph("v0", `v0 = external(shape = [2]); ${steps.join("")} y = -v5000;`));
  assert.deepEqual([...long.run({ v0: [1, 1] }).y.data], [-0.5, -0.5]);

  const endless = "fragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = f(x); }";
  for (const source of [
    graph("x", `x = external(shape = [2]); y = ${"(".repeat(1e5)}x${")".repeat(1e5)};`),
    graph("x", "x = external(shape = [2]); y = f(x);", endless),
  ]) {
    await assert.rejects(load(source), failure(/^graph.nnef: .*deep/));
  }
});

test("a deep graph on a small stack is an error, and other models go on", async () => {
  const nested = `fragment f(x: tensor<scalar>, n: integer) -> (y: tensor<scalar>) {
    y = f(-x, n = n - 1) if n > 0 else x; }`;
  const deep = graph("x", "x = external(shape = [2]); y = f(x, n = 129) * -2.0;", nested);
  doubles(await load(deep));
  const program = `import { load } from "${PACKAGE}tamis.js";
    const [deep, plain] = ${JSON.stringify([deep, DOUBLE])};
    const earlier = await load(plain);
    console.log(await load(deep).catch(String));
    for (const model of [earlier, await load(plain)]) console.log(...model.run({ x: [1, 2] }).y.data);`;
  const output = execFileSync("node", ["--stack-size=80", "--input-type=module", "-e", program]);
  assert.match(String(output), /^TamisError: the engine stopped.*stack.*\n2 4\n2 4\n$/);
});

test("it runs in a worker, whose results can be posted", async () => {
  const program = `const { parentPort, workerData } = require("worker_threads");
    import("${PACKAGE}tamis.js").then(async ({ load }) => {
      const { y } = (await load(workerData)).run({ x: [1, 2] });
      parentPort.postMessage(y, [y.data.buffer]);
    });`;
  const [y] = await once(new Worker(program, { eval: true, workerData: DOUBLE }), "message");
  assert.deepEqual([...y.data], [2, 4]);
});
