// The page: one state, drawn anew after each change.

const TYPING_PAUSE = 300; // milliseconds
const LANGUAGE_KEY = "omt-language";
const OUTER_SPACE = /^[\p{White_Space}\x1c-\x1f]+|[\p{White_Space}\x1c-\x1f]+$/gu; // what Python strips

/** A browser may deny its storage to a page in a frame. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const query = new URLSearchParams(location.search);
const chosen = query.get("lang") ?? withStorage((storage) => storage.getItem(LANGUAGE_KEY));
const state = {
  language: (chosen ?? navigator.language).startsWith("de") ? "de" : "en",
  status: "firstUse",
  loaded: 0,
  problem: null,
  result: null,
};
let settings, quantised, fileSize; // known once settings.json has arrived
let loading = null;
let coder = null;

const $ = (id) => document.getElementById(id);
const texts = () => settings.texts[state.language];
const nameOf = (label) => texts().names[label] ?? "";
const format = (value, options) => value.toLocaleString(state.language, options);
const percent = (share, digits = 0) => format(share, { style: "percent", maximumFractionDigits: digits });
const megabytes = (bytes) => `${format(bytes / 1e6, { maximumFractionDigits: fileSize < 1e7 ? 1 : 0 })}\u00a0MB`;

function say(key, values = {}) {
  const known = { size: megabytes(fileSize), limit: settings.tokenLimit, source: settings.source };
  return texts()[key].replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? known[name] ?? whole);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function cell(entry, colSpan = 1) {
  if (!entry) return element("td");
  const { code } = entry;
  const probability = state.result?.ranked.find((each) => each.code === code).probability;
  const value = element("b", {}, probability === undefined ? "–" : percent(probability));
  const made = element("td", { colSpan, title: nameOf(code) }, element("span", {}, code), value);
  Object.assign(made.dataset, { code, probability: probability ?? "" });
  made.style.setProperty("--share", Math.sqrt(probability ?? 0));
  made.classList.toggle("chosen", code === state.result?.ranked[0].code);
  return made;
}

/** A row for each motive and a column for each level. A model may know only one of the two. */
function drawGrid() {
  const none = settings.codes.find(({ code }) => code === "0");
  const others = settings.codes.filter((entry) => entry !== none);
  const motives = [...new Set(others.map(({ motive }) => motive))];
  const levels = [...new Set(others.map(({ level }) => level))].sort();
  const at = (motive, level) => others.find((each) => each.motive === motive && each.level === level);
  const row = (motive, cells) => element("tr", {}, element("th", { scope: "row" }, nameOf(motive)), ...cells);
  const headings = levels.map((level) => element("th", { scope: "col" }, level));
  $("grid").replaceChildren(
    element("caption", {}, say("grid")),
    element("tr", { hidden: !levels[0] }, element("th", { className: "corner" }, say("level")), ...headings),
    ...motives.map((motive) => row(motive, levels.map((level) => cell(at(motive, level))))),
    ...(none ? [row("0", [cell(none, levels.length)])] : []),
  );
}

function drawResult() {
  const [best, next] = state.result?.ranked ?? [];
  $("result").classList.toggle("waiting", !best);
  $("code").textContent = best?.code ?? "?";
  $("name").textContent = best ? nameOf(best.code) : say("waiting");
  $("detail").innerText = best
    ? [
        say("probability", { value: percent(best.probability) }),
        say("runnerUp", { code: next.code, name: nameOf(next.code), value: percent(next.probability) }),
      ].join("\n")
    : say("waitingHint");
  $("truncated").hidden = !state.result?.truncated;
  drawGrid();
}

function drawStatus() {
  const { status, problem, loaded } = state;
  $("status").textContent = problem ? "" : say(status, { loaded: megabytes(loaded) });
  $("progress").hidden = !["downloading", "starting"].includes(status);
  $("progress").value = loaded / fileSize;
  $("problem").hidden = !problem;
  $("problem").firstElementChild.textContent = problem && say(`${problem}Title`);
  $("problem").lastElementChild.textContent = problem && say(problem);
}

function drawTexts() {
  document.documentElement.lang = state.language;
  document.title = say("title");
  for (const node of document.querySelectorAll("[data-text]")) node.textContent = say(node.dataset.text);
  for (const link of $("languages").children) link.ariaCurrent = link.lang === state.language;
  $("answer").placeholder = say("placeholder");
  $("choice").hidden = settings.codes.every(({ weight }) => weight === 1);
  $("limits").replaceChildren(...texts().limits.map((limit) => element("li", {}, limit)));
  $("legend").replaceChildren(
    ...settings.codes.map(({ code }) => element("li", {}, element("b", {}, code), nameOf(code))),
  );
  const measured = (key, { agreement, n }) => say(key, { agreement: percent(agreement, 1), n: format(n) });
  $("precision").textContent = [
    settings.student ? measured("student", settings.student) : "",
    quantised ? measured("quantised", quantised) : say("full"),
  ].join(" ");
  $("full").href = `?precision=full&lang=${state.language}`;
  $("full").textContent = say("useFull", { size: megabytes(settings.fullSize) });
  $("full").hidden = !quantised;
}

function update(changes) {
  Object.assign(state, changes);
  if (!settings) return;
  if ("language" in changes) drawTexts();
  if ("language" in changes || "result" in changes) drawResult();
  drawStatus();
}

/** Until this succeeds, the page has only the words in index.html. */
async function loadSettings() {
  try {
    const response = await fetch("settings.json");
    if (!response.ok) throw new Error(`settings.json: ${response.status}`);
    settings = await response.json();
  } catch (error) {
    console.error(error);
    if (!settings) $("problem").hidden = false;
    return;
  }
  quantised = query.get("precision") === "full" ? null : settings.quantised;
  fileSize = quantised?.size ?? settings.fullSize;
  $("examples").replaceChildren(...settings.examples.map(example));
  Object.assign($("card"), { href: `${settings.hub}/${settings.model}`, textContent: settings.model });
  update({ language: state.language });
}

/** Whether the Hub refuses the model's file to a visitor who is not signed in. */
async function isWithheld({ hub, source }) {
  const file = `${hub}/${source}/resolve/main/onnx/model.onnx`;
  const { status } = await fetch(file, { method: "HEAD" });
  return [401, 403, 404].includes(status);
}

async function checkAccess() {
  const withheld = await isWithheld(settings).catch(() => false);
  if (withheld) update({ problem: "private" });
  return !withheld;
}

/**
 * Resolves to a function from a text to its codes. Each try has a worker of its own, because the
 * browser and the library remember a failed download for as long as a page or a worker lives.
 */
async function loadCoder(onDownload) {
  const worker = new Worker("coder.js", { type: "module" });
  const waiting = [];
  worker.onmessage = ({ data }) => ("loaded" in data ? onDownload(data.loaded) : waiting.shift()(data.result));
  const failure = new Promise((_, reject) => {
    worker.onerror = ({ message }) => {
      worker.terminate();
      reject(new Error(message ?? "coder.js could not be loaded"));
    };
  });
  const ask = (message) => {
    worker.postMessage(message);
    return Promise.race([failure, new Promise((resolve) => waiting.push(resolve))]);
  };
  await ask({ settings, quantised });
  return ask;
}

async function load() {
  update({ status: "downloading", loaded: 0, problem: null });
  const onDownload = (loaded) => update({ loaded, status: loaded < fileSize ? "downloading" : "starting" });
  try {
    if (await checkAccess()) coder = await loadCoder(onDownload);
  } catch (error) {
    console.error(error);
    update({ problem: "failed" });
  }
  update({ status: coder ? "ready" : "firstUse" });
  loading = null;
}

/** The answer as Python's `clean_text` leaves it: "" if there is nothing to code. */
function typed() {
  const text = $("answer").value.normalize("NFC").replace(OUTER_SPACE, "");
  const isFiller = [...text].every((character) => settings.fillers.includes(character));
  return isFiller || settings.missing.includes(text) ? "" : text;
}

async function codeAnswer() {
  if (typed() && !coder) await (loading ??= load());
  const text = typed();
  if (!text) return update({ result: null, ...(loading ? {} : { status: "empty" }) });
  if (!coder) return;
  try {
    const result = await coder(text);
    if (text === typed()) update({ result, status: "ready", problem: null });
  } catch (error) {
    console.error(error);
    coder = null;
    update({ result: null, problem: "failed" });
  }
}

async function submit() {
  if (!settings) await loadSettings();
  if (settings) await codeAnswer();
  $($("problem").hidden ? "result" : "problem").scrollIntoView({ block: "nearest" });
}

function example(text) {
  const button = element("button", { type: "button" }, text);
  button.addEventListener("click", () => {
    $("answer").value = text;
    submit();
  });
  return button;
}

let pause;
$("answer").addEventListener("input", () => {
  clearTimeout(pause);
  if (coder) pause = setTimeout(codeAnswer, TYPING_PAUSE);
});
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
for (const link of $("languages").children) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    update({ language: link.lang });
    withStorage((storage) => storage.setItem(LANGUAGE_KEY, link.lang));
    // The address wins at the next reload, so it has to agree with the choice.
    query.set("lang", link.lang);
    history.replaceState(null, "", `?${query}`);
  });
}
await loadSettings();
if (settings) checkAccess();
