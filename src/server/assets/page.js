// Users' text enters the page only as text nodes, never as markup.

const ui = Object.fromEntries(
  Array.from(document.querySelectorAll("[id]"), (element) => [element.id, element]),
);

const EXTENSIONS = {
  json: /\.(json|geojson|jsonld|har|ipynb)$/i,
  jsonl: /\.(jsonl|ndjson|jsonlines|ldjson)$/i,
  csv: /\.(csv|psv)$/i,
  tsv: /\.(tsv|tab)$/i,
};
const LARGEST_FILE = 32 << 20;
const EXAMPLE = `Hi, this is Alice Smith.
I moved on 14 March 2026,
to 27 Maple Avenue.
My card is 4111 1111 1111 1111;
mail alice@mail.example
or call +1 202 555 0143.`;

const rows = new Map(); // The controls of each label.
let apiKey = "";
let file = null; // Its exact text is kept here, since a text area changes line ends.
let result = null;
let work = new AbortController();

async function call(path, body, signal) {
  const headers = apiKey ? { Authorization: `Bearer ${apiKey}` } : {};
  const method = body === null ? "GET" : "POST";
  const response = await fetch(path, { method, headers, body, signal }).catch(() => {
    throw new Error("the service cannot be reached");
  });
  ui.login.hidden = response.status !== 401;
  if (response.ok) return response;
  if (response.status === 401) throw new Error(apiKey ? "the key was refused" : "enter an API key");
  const reply = await response.json().catch(() => ({}));
  throw new Error(reply.error ?? `the service answered with status ${response.status}`);
}

// Drops the result and all work towards one, so that nothing stale can appear. Then runs the step.
async function restart(step) {
  work.abort();
  work = new AbortController();
  const { signal } = work;
  show("", null);
  ui.error.textContent = "";
  ui.status.textContent = "Working…";
  try {
    await step(signal);
  } catch (error) {
    if (signal.aborted) return;
    ui.status.textContent = "";
    ui.error.textContent = `Nothing was redacted: ${error.message}.`;
  }
}

function paint(mark, label, text) {
  // The golden angle keeps neighbours apart, however many labels there are.
  mark.style.setProperty("--hue", 40 + 137.5 * [...rows.keys()].indexOf(label));
  mark.dataset.label = label.replace(/^private_/, "");
  mark.textContent = text;
  return mark;
}

async function listLabels(signal) {
  const { labels } = await (await call("v1/labels", null, signal)).json();
  signal.throwIfAborted();
  for (const label of labels) {
    const row = ui["label-row"].content.firstElementChild.cloneNode(true);
    const action = row.appendChild(ui.action.cloneNode(true));
    action.removeAttribute("id");
    action.setAttribute("aria-label", `Action for ${label}`);
    rows.set(label, { isOn: row.querySelector("input"), count: row.querySelector("span"), action });
    paint(row.querySelector("mark"), label, label);
    ui.labels.append(row);
  }
}

function options() {
  const all = [...rows];
  const actions = [["default", ui.action], ...all.map(([label, row]) => [label, row.action])];
  return {
    input_format: ui.format.value,
    offsets: "utf16",
    preset: ui.preset.value || null,
    skip: all.filter(([, row]) => !row.isOn.checked).map(([label]) => label),
    action: Object.fromEntries(
      actions.filter(([, select]) => select.value).map(([label, select]) => [label, select.value]),
    ),
  };
}

function show(text, reply) {
  const spans = reply?.detected_spans ?? [];
  const found = document.createDocumentFragment();
  let position = 0;
  for (const { start, end, label, type, score } of spans) {
    const mark = paint(document.createElement("mark"), label, text.slice(start, end));
    mark.title = `${type ?? label}, score ${score.toFixed(2)}`;
    found.append(text.slice(position, start), mark);
    position = end;
  }
  found.append(text.slice(position));
  ui.found.replaceChildren(found);
  for (const [label, { count }] of rows) {
    count.textContent = spans.filter((span) => span.label === label).length || "";
  }
  result = reply?.text ?? null;
  ui.result.textContent = result;
  ui.copy.disabled = ui.save.disabled = result === null;
  ui.copy.textContent = "Copy";
  ui.status.textContent = reply ? `${spans.length} ${spans.length === 1 ? "span" : "spans"}` : "";
}

async function redact(signal) {
  if (rows.size === 0) await listLabels(signal);
  const text = file?.text ?? ui.text.value;
  const body = JSON.stringify({ text, ...options() });
  const reply = text ? await (await call("v1/anonymize", body, signal)).json() : null;
  signal.throwIfAborted();
  show(text, reply);
}

// Null unless the bytes are UTF-8, or UTF-16 with a byte-order mark.
function decode(bytes) {
  const encoding =
    { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2)] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}

async function read(chosen, signal) {
  const advice = "use tamis redact for it";
  if (chosen.size > LARGEST_FILE) throw new Error(`it is larger than 32 MiB; ${advice}`);
  const bytes = new Uint8Array(await chosen.arrayBuffer());
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) throw new Error(`it is gzip; ${advice}`);
  const text = decode(bytes);
  // A stream is screened like a file, which names a PDF, RTF and so on from their first bytes.
  await call("v1/stream", (text ?? bytes).slice(0, 512), signal);
  if (text === null) throw new Error(`it is not UTF-8 text; ${advice}, with --encoding`);
  return text;
}

function setText(text, name = "") {
  file = name ? { name, text } : null;
  ui.text.value = text;
  ui["file-name"].textContent = name;
  ui.format.value = Object.keys(EXTENSIONS).find((kind) => EXTENSIONS[kind].test(name)) ?? "text";
}

function openFiles(files) {
  if (files.length === 0) return;
  setText("");
  restart(async (signal) => {
    if (files.length > 1) throw new Error("drop one file at a time");
    const text = await read(files[0], signal).catch((error) => {
      throw new Error(`${files[0].name}: ${error.message}`);
    });
    signal.throwIfAborted();
    setText(text, files[0].name);
    await redact(signal);
  });
}

ui.text.addEventListener("input", () => {
  file = null;
  ui["file-name"].textContent = "";
  restart(async (signal) => {
    await new Promise((resolve) => setTimeout(resolve, 250));
    await redact(signal);
  });
});
for (const control of [ui.format, ui.policy]) {
  control.addEventListener("change", () => restart(redact));
}
ui.example.addEventListener("click", () => {
  setText(EXAMPLE);
  restart(redact);
});
ui.login.addEventListener("submit", (event) => {
  event.preventDefault();
  apiKey = ui.key.value.trim().replace(/[^!-~]/g, "?"); // A header can hold nothing else.
  restart(redact);
});

ui.open.addEventListener("click", () => ui.file.click());
ui.file.addEventListener("change", () => {
  openFiles([...ui.file.files]);
  ui.file.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") openFiles([...event.dataTransfer.files]);
  });
}

ui.copy.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(result);
    ui.copy.textContent = "Copied";
  } catch {
    // Over plain HTTP, browsers open the clipboard only to pages of the same machine.
    getSelection().selectAllChildren(ui.result);
    ui.copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
});
ui.save.addEventListener("click", () => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([result]));
  // The file's own name may be personal too.
  link.download = `redacted.${{ text: "txt", chat: "json" }[ui.format.value] ?? ui.format.value}`;
  link.click();
  URL.revokeObjectURL(link.href);
});

restart(redact);
