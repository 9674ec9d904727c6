// Highlights matched words, and finds the excerpt of a page that shows the most matches.

import { all, element, readPage } from "../dom.js";
import { IGNORED, UNSPACED, split } from "./words.js";

const LEAD_IN = 50;
const LENGTH = 220;
const IDEOGRAPHS = "\\u2E80-\\uABFF";
const UNSPACED_LETTER = `[[${UNSPACED}]&&[\\p{L}\\p{N}]][${IGNORED}]*`;
/** Matches a word. In an unspaced script it matches one letter, and the group captures the next letter. */
const WORD = new RegExp(
  `<<<|>>>|[cC]\\+\\+|[${IDEOGRAPHS}]|${UNSPACED_LETTER}(?=(${UNSPACED_LETTER})|)|` +
    `[[\\p{L}\\p{N}_${IGNORED}]--[${IDEOGRAPHS}${UNSPACED}]]+(?:\\.[w-z]\\b)?`,
  "gv",
);

/**
 * Returns the matches in the text, in order. Matches in an unspaced script may overlap.
 * @param {string} text
 * @param {Set<string>} spellings
 */
function hits(text, spellings) {
  return [...text.matchAll(WORD)].flatMap((found) => {
    const written = found[0] + (found[1] ?? "");
    const forms = split(written).flatMap((word) => [word.text, ...word.pieces]);
    const matched = forms.filter((form) => spellings.has(form));
    return matched.length ? [{ start: found.index, end: found.index + written.length, matched }] : [];
  });
}

/**
 * Counts the distinct query words in the text.
 * @param {string} text
 * @param {Set<string>} spellings
 */
export function coverage(text, spellings) {
  return new Set(hits(text, spellings).flatMap((hit) => hit.matched)).size;
}

/**
 * Splits the text into strings and `<mark>` elements.
 * @param {string} text
 * @param {Set<string>} spellings
 */
export function highlight(text, spellings) {
  let done = 0;
  const nodes = hits(text, spellings).flatMap(({ start, end }) => {
    const [before, word] = [text.slice(done, start), text.slice(Math.max(start, done), end)];
    done = end;
    return [before, element("mark", {}, word)];
  });
  return [...nodes, text.slice(done)];
}

/**
 * Returns the page's best excerpt, or `null` if no excerpt has more than `countToBeat` distinct query words.
 * @param {string} url
 * @param {Set<string>} spellings
 * @param {number} countToBeat
 */
export async function bestExcerpt(url, spellings, countToBeat) {
  const body = (await readPage(url))?.querySelector("[data-searchable]");
  if (!body) return null;
  // Prose comes first, so that it wins a tie with code.
  const blocks = [...all("p, li, dd, figcaption, h2, h3", body), ...all("th, td, pre", body)];
  let best = null;
  for (const block of blocks.filter((each) => !each.closest(".provenance, .evidence, [role=img], .tracer"))) {
    const text = block.textContent.replace(/\s+/g, " ");
    const found = hits(text, spellings);
    for (const [at, { start }] of found.entries()) {
      const near = found.slice(at, at + 20).filter((hit) => hit.end < start + LENGTH / 2);
      const count = new Set(near.flatMap((hit) => hit.matched)).size;
      if (count <= countToBeat) continue;
      const from = start > LEAD_IN ? Math.min(start, text.indexOf(" ", start - LEAD_IN) + 1 || start) : 0;
      best = `${from ? "…" : ""}${text.slice(from, from + LENGTH)}${from + LENGTH < text.length ? "…" : ""}`;
      countToBeat = count;
    }
  }
  return best;
}
