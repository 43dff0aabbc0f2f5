// @ts-check
/** The coding desk. It holds some answers in advance, so the next one never waits for the app. */
import { ask, byId } from "./dom.js";
import { Outbox } from "./outbox.js";
import { arm, listen } from "./pad.js";

const FEWEST_AHEAD = 10;

const desk = byId("desk");
const note = /** @type {HTMLInputElement} */ (byId("note"));
const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const saved = byId("saved");
const earlier = /** @type {HTMLDialogElement} */ (byId("earlier"));

/** @typedef {{number: number, ticket: string, was: string | null, html: string}} Item `was` is her earlier act */

/** @type {Item[]} The first one is on the screen. */
let items = [];
/** @type {Set<number>} Those dealt with on this page, which a late reply must not bring back. */
const handled = new Set();
/** @type {Item[]} Those passed over since the last code, in a list that does not save skips. */
let passed = [];
let done = 0;
let skipped = 0;
let total = 0;
let lastCode = "";
let isPaused = true; // no key counts while it is unclear which answer it is meant for
let isFetching = false;
let isCutOff = false; // the last request for answers failed

const outbox = new Outbox(desk.dataset.record ?? "", (problem, isRefused) => {
  if (isRefused) byId("told").innerHTML = problem ?? "";
  isPaused ||= isRefused;
  byId("unsaved").hidden = problem === null || isRefused;
  byId("problem").innerHTML = isRefused ? "" : (problem ?? "");
  if (!outbox.acts.length) saved.textContent = isRefused ? "" : `${lastCode} ✓ ${saved.dataset.saved}`;
});

function draw() {
  const isOver = !items.length && done + skipped >= total;
  byId("finished").hidden = !isOver || skipped > 0;
  byId("unfinished").hidden = !isOver || !skipped;
  byId("item").hidden = byId("scheme").hidden = isOver;
  byId("item").innerHTML = items[0]?.html ?? byId("waiting").innerHTML;
  byId("item").dataset.number = String(items[0]?.number ?? "");
  Object.assign(progress, { max: total || 1, value: done });
  const local = (/** @type {number} */ n) => n.toLocaleString(document.documentElement.lang);
  const count = byId("count");
  count.textContent = (count.dataset.text ?? "").replace("#done", local(done)).replace("#total", local(total));
}

/** @param {number} [first] the answer to put at the front */
async function fetchItems(first) {
  await outbox.flush();
  const after = first ? "" : (items.at(-1)?.number ?? [...handled].at(-1) ?? "");
  const reply = await ask(`${desk.dataset.next}&first=${first ?? ""}&after=${after}`);
  if (!reply.ok || isCutOff) byId("problem").innerHTML = reply.ok ? "" : reply.text;
  isCutOff = !reply.ok;
  return reply.ok ? JSON.parse(reply.text) : null;
}

/** Take the list as the study has it. @param {number} [first] */
async function start(first) {
  handled.clear();
  items = [];
  const list = await fetchItems(first);
  if (!list) return setTimeout(start, 1000, first);
  ({ items, done, skipped } = list);
  total = done + skipped + list.waiting;
  passed = [];
  isPaused = false;
  draw();
}

async function refill() {
  if (isFetching || items.length >= FEWEST_AHEAD || done + skipped + items.filter((item) => !item.was).length >= total) return;
  isFetching = true;
  const list = await fetchItems();
  isFetching = false;
  if (!list) return setTimeout(refill, 1000);
  if (isPaused) return;
  const known = new Set([...handled, ...items.map((item) => item.number)]);
  const wasEmpty = !items.length;
  items.push(...list.items.filter((/** @type {Item} */ item) => !known.has(item.number)));
  if (!items.length) total = done + skipped; // the rest was coded elsewhere
  if (wasEmpty) draw();
}

/** @param {string} code none for a skip */
function record(code) {
  const item = isPaused || !byId("unsaved").hidden ? undefined : items.shift();
  if (!item) return;
  handled.add(item.number);
  if (code || ("savesSkips" in desk.dataset && !item.was)) {
    outbox.add({ answer: item.ticket, code, note: note.value });
    saved.textContent = saved.dataset.saving ?? "";
    lastCode = code;
    passed = [];
  } else if (!item.was) {
    passed.push(item);
  }
  note.value = "";
  byId("problem").innerHTML = "";
  if (!item.was && !code) skipped += 1;
  if (code && (!item.was || item.was === "skip")) done += 1;
  if (code && item.was === "skip") skipped -= 1;
  draw();
  refill();
}

async function undo() {
  if (isPaused) return;
  arm("");
  if (passed.length) {
    items.unshift(...passed.splice(-1));
    skipped -= 1;
    return draw();
  }
  isPaused = true;
  await outbox.flush();
  const reply = await ask(desk.dataset.undo ?? "", {});
  byId("problem").innerHTML = reply.ok ? "" : reply.text;
  const undone = reply.ok ? JSON.parse(reply.text) : null;
  isCutOff = !reply.status;
  if (undone) [note.value, saved.textContent] = [undone.note, undone.said];
  start(undone?.answer ?? items[0]?.number);
}

async function showEarlier() {
  arm("");
  byId("recent").innerHTML = byId("waiting").innerHTML;
  earlier.showModal();
  await outbox.flush();
  byId("recent").innerHTML = (await ask(desk.dataset.recent ?? "")).text;
  byId("recent").querySelector("button")?.focus();
}

const tap = listen(record, {
  S: () => tap(""),
  B: showEarlier,
  U: undo,
  BACKSPACE: undo,
  N: () => note.focus(),
});

byId("undo").addEventListener("click", undo);
byId("back").addEventListener("click", showEarlier);
earlier.addEventListener("click", (event) => {
  const number = /** @type {Element} */ (event.target).closest("[data-again]")?.getAttribute("data-again");
  if (!number) return;
  earlier.close();
  isPaused = true;
  start(Number(number));
});
note.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && note.blur());

addEventListener("beforeunload", (event) => {
  if (outbox.acts.length) event.preventDefault();
});

start();
