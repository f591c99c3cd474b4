const $ = (id) => document.getElementById(id);

let tagged = null;
// The text box turns CRLF into LF, which would move an opened file's offsets.
let fileText = null;
// Only the answer to the last question is shown.
let lastQuestion = 0;

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

async function ask(path, body) {
  const question = ++lastQuestion;
  const headers = { "Content-Type": "application/json" };
  if ($("token").value) headers.Authorization = `Bearer ${$("token").value}`;
  try {
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (question !== lastQuestion) return null;
    if (response.ok) return answer;
    $("status").textContent = response.status === 401 ? "Enter this server's token." : answer.detail;
    if (response.status === 401) {
      $("token-field").hidden = false;
      $("token").focus();
    }
  } catch (error) {
    $("status").textContent = `The server did not answer: ${error.message}`;
  }
  return null;
}

async function tag() {
  $("status").textContent = "Tagging…";
  $("result").hidden = true;
  const answer = await ask("page/draw", { text: fileText ?? $("text").value });
  if (!answer) return;
  tagged = answer.document;
  $("drawing").innerHTML = answer.html; // The server has escaped the text and the labels.
  $("types").replaceChildren(...typeBoxes());
  $("explanation").hidden = true;
  $("result").hidden = false;
  filter();
}

function typeBoxes() {
  const bands = new Map([...allBands()].map((band) => [band.dataset.label, band]));
  return [...bands.keys()].sort().map((label) => {
    const box = Object.assign(element("input"), { type: "checkbox", checked: true, value: label });
    const field = element("label", box, " ", element("bdi", label));
    field.className = bands.get(label).classList[1];
    return field;
  });
}

function allBands() {
  return $("drawing").querySelectorAll(".band");
}

function shownTest() {
  const labels = new Set([...$("types").querySelectorAll(":checked")].map((box) => box.value));
  return ({ label, score }) => labels.has(label) && Number(score) >= $("score").valueAsNumber;
}

function filter() {
  const isShown = shownTest();
  for (const band of allBands()) band.classList.toggle("off", !isShown(band.dataset));
  $("score-value").textContent = $("score").valueAsNumber.toFixed(2);
  const all = tagged.entities.length;
  $("status").textContent = all
    ? `${tagged.entities.filter(isShown).length} of ${all} entities. Choose one to see why it was found.`
    : "No entity was found.";
}

async function explain(band) {
  const { start, end, label } = band.dataset;
  const answer = await ask("v1/explain", { text: tagged.text, span: [Number(start), Number(end)] });
  if (!answer) return;
  for (const other of allBands()) other.classList.toggle("chosen", other === band);
  const span = answer.spans.find((one) => one.label === label) ?? answer.spans[0];
  const runnerUp = span.runner_up ? [" The runner-up is ", element("bdi", span.runner_up), "."] : [];
  const types = Object.entries(span.probabilities).sort((a, b) => b[1] - a[1]);
  const distance = (name) => span.distances[name]?.toFixed(2) ?? "";
  const hasDistances = Object.keys(span.distances).length > 0;
  $("explanation").replaceChildren(
    element("h2", element("bdi", span.text), ": ", element("bdi", label)),
    element("p", `Score ${Number(band.dataset.score).toFixed(2)}.`, ...runnerUp),
    table(
      ["Type", "Probability", hasDistances ? "Distance to prototype" : ""],
      types.map(([name, share]) => [name, share.toFixed(2), distance(name)]),
    ),
    table(
      ["Without this node", "Change"],
      span.nodes.map((node) => [`${node.kind}: ${node.name}`, node.change.toFixed(3)]),
    ),
  );
  $("explanation").hidden = false;
  band.scrollIntoView({ block: "nearest" });
}

function table(headings, rows) {
  const row = (kind, cells) => element("tr", ...cells.map((cell) => element(kind, cell)));
  return rows.length ? element("table", row("th", headings), ...rows.map((own) => row("td", own))) : "";
}

async function open(file) {
  if (!file) return;
  try {
    fileText = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    $("status").textContent = `${file.name} is not UTF-8 text. Save it as plain text in UTF-8.`;
    return;
  }
  $("text").value = fileText;
  tag();
}

function download() {
  const line = JSON.stringify({ ...tagged, entities: tagged.entities.filter(shownTest()) });
  const href = URL.createObjectURL(new Blob([line, "\n"], { type: "application/x-ndjson" }));
  Object.assign(element("a"), { href, download: "entities.jsonl" }).click();
  URL.revokeObjectURL(href);
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  tag();
});
$("text").addEventListener("input", () => (fileText = null));
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) tag();
});
$("file").addEventListener("change", () => {
  open($("file").files[0]);
  $("file").value = ""; // So that the same file can be opened again.
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  if (files.length > 1) $("status").textContent = "Drop one file at a time.";
  else open(files[0]);
});
$("types").addEventListener("change", filter);
$("score").addEventListener("input", filter);
$("download").addEventListener("click", download);
$("drawing").addEventListener("click", (event) => {
  const band = event.target.closest(".band:not(.off)");
  if (band) explain(band);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") $("explanation").hidden = true;
  if (event.target.matches(".label") && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    event.target.click();
  }
});
