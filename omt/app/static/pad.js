// @ts-check
/** The keys and buttons that give a code, on the desk and in practice. */
import { byId } from "./dom.js";

const BOUNCE_MILLISECONDS = 400; // nobody reads an answer in less

const guide = /** @type {HTMLDialogElement} */ (byId("drawer"));
let motive = "";
let lastTap = -Infinity;

/** @param {string} letter the motive that waits for its level, if any */
export function arm(letter) {
  motive = letter;
  for (const row of byId("scheme").querySelectorAll("tr")) {
    row.classList.toggle("armed", row.dataset.motive === letter);
  }
}

function explain() {
  guide.showModal();
  if (motive) byId(`about-${motive}`).scrollIntoView();
}

/**
 * @param {(code: string) => void} give
 * @param {Record<string, () => void>} others what further keys do
 * @returns {(code: string) => void} gives a code that takes one tap, so that a second may be a slip
 */
export function listen(give, others = {}) {
  /** @param {string} code */
  function choose(code) {
    arm("");
    give(code);
  }

  /** @param {string} code */
  function tap(code) {
    if (!motive && performance.now() - lastTap < BOUNCE_MILLISECONDS) return;
    choose(code);
    lastTap = performance.now();
  }

  /** @param {string} key @returns {boolean} whether it meant something */
  function press(key) {
    if (/^[ALMF]$/.test(key)) arm(key);
    else if (/^[1-5]$/.test(key) && motive) choose(motive + key);
    else if (key === "0") tap("0");
    else if (key === "ENTER" && motive) tap(motive);
    else if (key === "ESCAPE" || (key === "BACKSPACE" && motive)) arm("");
    else if (key === "?") explain();
    else if (key in others) others[key]();
    else return false;
    return true;
  }

  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const isOwnKey = target.matches("input") || (event.key === "Enter" && !motive && target.matches("a, button"));
    if (document.querySelector("dialog[open]") || event.repeat || event.ctrlKey || event.metaKey || event.altKey || isOwnKey) return;
    if (press(event.key.toUpperCase())) event.preventDefault();
  });

  byId("desk").addEventListener("click", (event) => {
    const button = /** @type {Element} */ (event.target).closest("button");
    if (event.detail) button?.blur(); // or Enter would press it again
    if (button?.dataset.explain !== undefined) explain();
    else if (button?.dataset.code !== undefined) tap(button.dataset.code);
  });

  return tap;
}
