// Opens and closes the search dialog. Every page loads this module, so that the dialog accepts input at once.
// results.js, which runs the searches, is loaded on first use.

import { element } from "../dom.js";
import { LINE_BREAK, SLOW_NOTICE_DELAY, close, dialog, input, list, retry, status } from "./elements.js";

const LOAD_TIMEOUT = 10_000;

let isLoaded = false;
/** Whether Enter was pressed before results.js loaded. */
let wantsFirstResult = false;

/**
 * Shows the dialog, and loads results.js if necessary.
 * @param {string} [query] If empty, the previous query is kept.
 * @param {boolean} [followFirst] Whether to navigate straight to the first result.
 */
export async function open(query = "", followFirst = false) {
  if (!dialog.isConnected) document.body.append(dialog);
  if (!dialog.open) dialog.showModal();
  if (query) input.value = query;
  else input.select();
  wantsFirstResult = followFirst;
  if (!isLoaded) list.ariaBusy = "true";
  const timers = [setTimeout(() => (status.textContent = "Loading…"), SLOW_NOTICE_DELAY), setTimeout(offerReload, LOAD_TIMEOUT)];
  const results = await import("./results.js").catch(offerReload);
  timers.forEach(clearTimeout);
  if (!results) return;
  isLoaded = true;
  results.start(wantsFirstResult);
}

function offerReload() {
  status.textContent = "Search could not be loaded. Check the connection.";
  list.ariaBusy = null;
  retry.hidden = false;
}

// Browsers cache a failed import until the page is reloaded.
retry.addEventListener("click", () => {
  if (isLoaded) return;
  history.replaceState({ search: input.value }, "");
  location.reload();
});
input.addEventListener("keydown", (event) => (wantsFirstResult = !isLoaded && event.key === "Enter" && !event.isComposing));
input.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain").trim() ?? "";
  if (!text.includes("\n")) return;
  event.preventDefault();
  input.setRangeText(text.replace(/\s+/g, (gap) => (gap.includes("\n") ? ` ${LINE_BREAK} ` : " ")), input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
  input.dispatchEvent(new Event("input"));
});
close.addEventListener("click", () => dialog.close());
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

// Insert the stylesheet first, so that a book's own styles override it.
document.head.prepend(element("link", { rel: "stylesheet", href: new URL("dialog.css", import.meta.url).href }));

if (typeof history.state?.search === "string") {
  open(history.state.search);
  history.replaceState(null, "");
}
