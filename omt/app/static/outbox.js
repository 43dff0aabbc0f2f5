// @ts-check
/** Codes on their way to the study. The browser keeps each until the app has saved it. */
import { ask } from "./dom.js";

/** @typedef {{answer: string, code: string, note: string}} Act */

const RETRY_MILLISECONDS = 1000;

export class Outbox {
  /** @type {Promise<void> | null} */
  #sending = null;

  /**
   * @param {string} url where acts go, which also tells the study, the list and the coder
   * @param {(problem: string | null, isRefused: boolean) => void} onReply is told why an act was not saved
   */
  constructor(url, onReply) {
    this.url = url;
    this.onReply = onReply;
    /** @type {Act[]} */
    this.acts = JSON.parse(localStorage.getItem(url) ?? "[]");
  }

  /** @param {Act} act */
  add(act) {
    this.acts.push(act);
    this.#store();
    this.flush();
  }

  /** Resolves when all acts are saved, however long that takes. */
  flush() {
    return (this.#sending ??= this.#send().finally(() => (this.#sending = null)));
  }

  async #send() {
    while (this.acts.length) {
      const reply = await ask(this.url, this.acts[0]);
      const isRefused = reply.status === 409; // its answer is no longer the study's
      if (reply.ok || isRefused) {
        this.acts.shift();
        this.#store();
      }
      this.onReply(reply.ok ? null : reply.status ? reply.text : "", isRefused);
      if (!reply.ok && !isRefused) await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
    }
  }

  #store() {
    if (this.acts.length) localStorage.setItem(this.url, JSON.stringify(this.acts));
    else localStorage.removeItem(this.url);
  }
}
