// @ts-check
/** Practice takes a code as the desk does, and sends it in a form. */
import { byId } from "./dom.js";
import { listen } from "./pad.js";

const form = /** @type {HTMLFormElement} */ (byId("attempt"));

listen((code) => {
  form.code.value = code;
  form.requestSubmit();
});
