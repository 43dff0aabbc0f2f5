// @ts-check
/**
 * What any page can ask for by an attribute:
 *   data-load=URL   fill this element from there
 *   data-into=ID    send this form, and show the reply in that element
 *   data-live       this form or link renews the element #live, with no new page
 *   data-drawer     this link opens in the drawer
 *   data-submit     a change of this field sends its form
 *   data-shows=ID   choosing this fills that element from the address in its value
 *   data-keeps-place  after this form, the page is scrolled as it was
 */
import { ask, askFor, byId, debounced, parse } from "./dom.js";

const PLACE = "place";

/**
 * @param {HTMLElement} target
 * @param {string} url
 * @param {string} [waiting] what to say meanwhile
 * @param {FormData} [fields]
 */
async function fill(target, url, waiting, fields) {
  target.innerHTML = byId("waiting").innerHTML;
  if (waiting && target.firstElementChild) target.firstElementChild.textContent = waiting;
  const reply = await askFor(target, url, fields);
  if (!reply) return;
  target.innerHTML = reply.text;
  loadParts(target);
}

/** @param {ParentNode} root */
function loadParts(root) {
  for (const part of /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("[data-load]"))) {
    fill(part, part.dataset.load ?? "", part.dataset.waiting);
  }
}

/** @param {string} url */
async function renew(url) {
  const live = byId("live");
  const reply = await askFor(live, url);
  if (!reply) return;
  const focused = document.activeElement?.id;
  live.innerHTML = parse(reply.text).getElementById("live")?.innerHTML ?? reply.text;
  history.replaceState(null, "", url);
  byId("told").replaceChildren();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** The form's fields, in the order that the table is sorted in. @param {HTMLFormElement} form */
function search(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (value) query.set(name, String(value));
  const order = new URLSearchParams(location.search).get("order");
  if (order) query.set("order", order);
  renew(`?${query}`);
}

for (const form of document.forms) {
  if ("live" in form.dataset) form.addEventListener("input", debounced(() => search(form), 120));
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  const drawer = /** @type {HTMLDialogElement | null} */ (document.getElementById("drawer"));
  if (link && "live" in link.dataset) {
    event.preventDefault();
    renew(link.href).then(() => scrollTo(0, 0));
  } else if (link && "drawer" in link.dataset) {
    event.preventDefault();
    drawer?.showModal();
    fill(byId("drawer-content"), link.href);
  } else if (event.target === drawer && drawer && event.clientX < drawer.offsetLeft) {
    drawer.close();
  }
});

document.addEventListener("change", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.dataset.shows) fill(byId(field.dataset.shows), field.value);
  if (!("submit" in field.dataset)) return;
  const tooLarge = (field.files?.[0]?.size ?? 0) > Number(field.dataset.limit);
  field.setCustomValidity(tooLarge ? (field.dataset.tooLarge ?? "") : "");
  if (field.form?.reportValidity()) field.form.requestSubmit();
  else field.value = "";
  field.closest("[data-load]")?.setAttribute("inert", ""); // its downloads are of the earlier choice
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.dataset.into) {
    event.preventDefault();
    fill(byId(form.dataset.into), form.action, form.dataset.waiting, new FormData(form, event.submitter));
  } else if ("live" in form.dataset || form.ariaBusy) {
    event.preventDefault(); // it is renewed already, or this is a double click
  } else if (form.method === "post") {
    form.ariaBusy = "true";
    if ("keepsPlace" in form.dataset) sessionStorage.setItem(PLACE, String(scrollY));
  }
});

addEventListener("pageshow", (event) => {
  for (const form of document.forms) form.ariaBusy = null;
  if (event.persisted && document.querySelector("[inert]")) location.reload();
  const place = sessionStorage.getItem(PLACE);
  sessionStorage.removeItem(PLACE);
  if (place) scrollTo(0, Number(place));
});

/** While work is under way, show its progress. Buttons stay as they are, so they keep the focus. */
async function followJobs() {
  const panel = document.getElementById("jobs");
  const states = (/** @type {ParentNode} */ root) =>
    [...root.querySelectorAll(".job")].map((job) => job.id + job.className).join();
  let told = "";
  while (panel?.querySelector("[data-active]")) {
    await new Promise((resume) => setTimeout(resume, 700));
    const reply = await ask(panel.dataset.url ?? "");
    panel.classList.toggle("lost", !reply.ok);
    const lost = reply.ok ? "" : reply.text;
    if (lost !== told) byId("lost").innerHTML = told = lost;
    if (!reply.ok) continue;
    const fresh = parse(reply.text);
    if (states(fresh) === states(panel)) {
      const shown = panel.querySelectorAll(".job-status");
      fresh.querySelectorAll(".job-status").forEach((status, n) => {
        if (status.innerHTML !== shown[n].innerHTML) shown[n].replaceWith(status);
      });
    } else if ("followsJobs" in byId("main").dataset && !fresh.querySelector("[data-active]")) {
      return location.reload();
    } else {
      panel.innerHTML = reply.text;
    }
  }
}

loadParts(document);
followJobs();
