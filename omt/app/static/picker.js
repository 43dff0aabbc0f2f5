// @ts-check
/** The import screen: clicks give columns their roles, and the server says what that would read. */
import { askFor, byId, debounced } from "./dom.js";

const form = /** @type {HTMLFormElement} */ (byId("picker"));
const finish = /** @type {HTMLButtonElement} */ (byId("finish"));
const waveName = /** @type {HTMLInputElement} */ (byId("wave"));
const brushes = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name=brush]")]);
const columns = [...form.querySelectorAll("tbody tr")].map((element) => {
  const row = /** @type {HTMLElement} */ (element);
  const [role, wave, ranged] = row.querySelectorAll("input");
  const [button] = row.getElementsByTagName("button");
  const [badge] = row.getElementsByClassName("role");
  return { row, role, wave, ranged, button, badge };
});
let anchor = -1; // the column clicked last, where a range starts

/** What she has marked and typed stays with this tab, through a refusal or a reload. */
const inputs = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input:not([type=radio]), select")]);
const memory = `marks ${form.dataset.file}`;
const remember = () => sessionStorage.setItem(memory, JSON.stringify(inputs.map((input) => input.value)));

function recall() {
  const values = JSON.parse(sessionStorage.getItem(memory) ?? "[]");
  if (values.length === inputs.length) inputs.forEach((input, n) => (input.value = values[n]));
}

/**
 * @param {Map<string, string>} pictures the picture that each column of answers went to
 * @param {string[]} leftOut columns of a range that are not read
 */
function draw(pictures = new Map(), leftOut = []) {
  const names = new Map(brushes.map((brush) => [brush.value, brush.parentElement?.textContent]));
  for (const { row, role, button, badge } of columns) {
    const column = row.dataset.column ?? "";
    const isLeftOut = leftOut.includes(column);
    row.className = isLeftOut ? "left-out" : role.value && `role-${role.value}`;
    badge.textContent = (isLeftOut ? form.dataset.leftOut : (pictures.get(column) ?? names.get(role.value))) ?? "";
    button.ariaPressed = String(Boolean(role.value) && !isLeftOut);
  }
}

async function showPreview() {
  const preview = byId("preview");
  const fields = new FormData();
  for (const [name, value] of new FormData(form)) if (value) fields.set(name, value);
  const reply = await askFor(preview, form.dataset.preview ?? "", fields);
  if (!reply) return;
  preview.innerHTML = reply.text;
  finish.disabled = !preview.querySelector("[data-ready]");
  const name = /** @type {HTMLInputElement} */ (byId("coder").lastElementChild);
  name.required = Boolean(preview.querySelector("[data-needs-coder]"));
  byId("coder").hidden = !name.required;
  const pictures = new Map();
  for (const { dataset } of preview.querySelectorAll("li")) {
    for (const column of JSON.parse(dataset.columns ?? "[]")) pictures.set(column, dataset.name);
  }
  draw(pictures, JSON.parse(preview.querySelector("[data-left-out]")?.getAttribute("data-left-out") ?? "[]"));
}

const previewSoon = debounced(showPreview, 150);

function changed() {
  finish.disabled = true;
  remember();
  draw();
  previewSoon();
}

/**
 * @param {number} index
 * @param {boolean} asRange
 */
function mark(index, asRange) {
  const brush = brushes.find((each) => each.checked) ?? brushes[0];
  const isSingle = "single" in brush.dataset;
  const wave = brush.value === "answer" ? waveName.value.trim() : "";
  const start = asRange && anchor >= 0 && !isSingle ? anchor : index;
  const first = columns[start];
  const hasRole = first.role.value === brush.value && (!wave || first.wave.value === wave);
  // A range goes the way that the click before it went: on, or off.
  const isOn = start === index ? !hasRole || first.row.matches(".left-out") : hasRole;
  for (const { role } of columns) if (isSingle && role.value === brush.value) role.value = "";
  for (const column of columns.slice(Math.min(start, index), Math.max(start, index) + 1)) {
    const hasOtherRole = ![brush.value, ""].includes(column.role.value);
    if (start !== index && hasOtherRole && (brush.value === "keep" || !isOn)) continue;
    column.ranged.value = isOn && start !== index ? "1" : "";
    column.role.value = isOn ? brush.value : "";
    column.wave.value = isOn ? wave : "";
  }
  anchor = index;
  changed();
}

/** One stop for the Tab key; the arrow keys move within the list. @param {number} index */
function focus(index) {
  if (!columns[index]) return;
  for (const [n, { button }] of columns.entries()) button.tabIndex = n === index ? 0 : -1;
  columns[index].button.focus();
}

for (const [index, { row }] of columns.entries()) {
  row.addEventListener("click", (event) => {
    focus(index);
    mark(index, event.shiftKey);
  });
  row.addEventListener("keydown", (event) => {
    const moves = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: columns.length - 1 };
    if (event.key in moves) focus(moves[/** @type {keyof moves} */ (event.key)]);
    else if (event.key === "Enter" || event.key === " ") mark(index, event.shiftKey);
    else return;
    event.preventDefault();
  });
  row.addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
}

form.querySelector("[name=per_picture]")?.addEventListener("input", changed);
document.getElementById("adding")?.addEventListener("input", changed);
form.querySelector(".palette")?.addEventListener("keydown", (event) => {
  if (/** @type {KeyboardEvent} */ (event).key === "Enter") event.preventDefault();
});
form.addEventListener("input", remember);
recall();
draw();
showPreview();
