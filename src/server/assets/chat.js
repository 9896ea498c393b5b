// The model's text enters the page only as text nodes, never as markup.

const get = (id) => document.getElementById(id);
let work = new AbortController();

async function* replyTo(content, signal) {
  const key = get("key").value;
  const response = await fetch("v1/chat/completions", {
    method: "POST",
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    body: JSON.stringify({ messages: [{ role: "user", content }], max_tokens: 1024, stream: true }),
    signal,
  });
  get("login").hidden = response.status !== 401;
  if (!response.ok) throw new Error((await response.json()).error?.message ?? response.statusText);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const events = (rest + piece.value).split("\n\n");
    rest = events.pop();
    for (const event of events.filter((each) => each.startsWith("data: {"))) {
      yield JSON.parse(event.slice("data: ".length)).choices[0].delta.content ?? "";
    }
  }
}

get("chat").addEventListener("submit", async (event) => {
  event.preventDefault();
  work.abort();
  const { signal } = (work = new AbortController());
  get("result").textContent = get("error").textContent = "";
  get("status").textContent = "Working…";
  try {
    for await (const text of replyTo(get("text").value, signal)) get("result").append(text);
  } catch (error) {
    if (signal.aborted) return;
    get("error").textContent = `The reply failed: ${error.message}.`;
  }
  get("status").textContent = "";
});
