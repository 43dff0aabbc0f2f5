// @ts-check
/** What the scripts share. The server draws all HTML, and has escaped the users' text in it. */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Ask the app. A problem comes back as a notice in the user's language; status 0 is no answer.
 * @param {string} url
 * @param {FormData | Record<string, string>} [fields] makes it a POST
 */
export async function ask(url, fields) {
  try {
    const response = await fetch(url, {
      method: fields ? "POST" : "GET",
      body: fields && new URLSearchParams(/** @type {Record<string, string>} */ (fields)),
      headers: { "X-Requested-With": "fetch" },
    });
    if (response.status === 403) return { ok: false, status: 403, text: byId("locked").innerHTML };
    return { ok: response.ok, status: response.status, text: await response.text() };
  } catch {
    return { ok: false, status: 0, text: byId("offline").innerHTML };
  }
}

/** @type {WeakMap<HTMLElement, object>} */
const latest = new WeakMap();

/**
 * Like `ask`, for an element that shows the answer. Null if a later request has overtaken this one.
 * @param {HTMLElement} target
 * @param {string} url
 * @param {FormData} [fields]
 */
export async function askFor(target, url, fields) {
  const ticket = {};
  latest.set(target, ticket);
  target.ariaBusy = "true";
  const reply = await ask(url, fields);
  if (latest.get(target) !== ticket) return null;
  target.ariaBusy = null;
  return reply;
}

/** @param {string} html */
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/**
 * Run `action` once the calls have paused.
 * @param {() => void} action
 * @param {number} milliseconds
 */
export function debounced(action, milliseconds) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
