// Times one model for web.py: in a page that imports this, or in Node, on lines of JSON.

import { load } from "../build/wasm/package/tamis.js";

let run;

function timed(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

export const commands = {
  async start(url, precision) {
    const bytes = await (await fetch(`${url}/model.onnx`)).arrayBuffer();
    const inputs = await (await fetch(`${url}/feed.json`)).json();
    const start = performance.now();
    const model = await load(bytes, { precision });
    const loading = performance.now() - start;
    for (const { name, type } of model.inputs) {
      const { data } = inputs[name];
      inputs[name].data =
        type === "i64" ? BigInt64Array.from(data, BigInt) : Float32Array.from(data);
    }
    run = () => model.run(inputs);
    const runs = [timed(run), timed(run)];
    const output = Array.from(Object.values(run())[0].data);
    return { loading, runs, megabytes: model.memoryBytes / 1e6, output };
  },

  turn(milliseconds) {
    const times = [];
    run();
    for (const end = performance.now() + milliseconds; performance.now() < end; ) {
      times.push(timed(run));
    }
    return times;
  },
};

if (globalThis.process) {
  const { createInterface } = await import("node:readline");
  for await (const line of createInterface({ input: process.stdin })) {
    const [command, ...rest] = JSON.parse(line);
    console.log(JSON.stringify(await commands[command](...rest)));
  }
}
