// The search dialog's elements and constants, shared by dialog.js and the lazily loaded modules.

import { element } from "../dom.js";

/** Replaces a line break in pasted text, which a single-line input would drop. */
export const LINE_BREAK = "⏎";
export const HINT = "Type a term or a piece of code, or paste an error.";
/** Milliseconds to wait before showing a "Loading" or "Searching" status. */
export const SLOW_NOTICE_DELAY = 400;

export const input = element("input", {
  type: "text",
  role: "combobox",
  placeholder: "Search the glossary",
  "aria-label": "Search the glossary",
  "aria-controls": "gg-results",
  "aria-expanded": "false",
  "aria-autocomplete": "list",
  autocomplete: "off",
  autocapitalize: "off",
  spellcheck: "false",
  enterkeyhint: "go",
});
export const notice = element("p", { class: "search-notice", "aria-live": "polite" });
export const list = element("div", { class: "search-results", id: "gg-results", role: "listbox", "aria-label": "Results", hidden: "" });
export const status = element("span", { role: "status" }, HINT);
export const more = element("button", { type: "button", hidden: "" }, "More results");
export const retry = element("button", { type: "button", hidden: "" }, "Try again");
export const close = element("button", { type: "button" }, "Close");
export const dialog = element(
  "dialog",
  { class: "search", "aria-label": "Search" },
  element("div", { class: "search-box" }, input, close),
  notice,
  list,
  element("div", { class: "search-foot" }, status, more, retry),
);
