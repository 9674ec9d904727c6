// Finds the error's own words in what a reader pastes: one line, a traceback or a whole log.

import { LINE_BREAK } from "./dialog.js";
import { split } from "./words.js";

const MAX_MESSAGES = 3;
const MAX_WORDS = 12;
/** A lone word is a message only if it is as long as an identifier. */
const SHORTEST_IDENTIFIER = 12;

/** What stands before a message: `RuntimeError:`, `CUDA error 700:`, `GPUassert:`, `what():`. */
const LABEL = /(?:error|exception|assert|fatal|failed|what\(\))(?: ?\w?\d+| ?\(\w+\)| at \S+)?\]? ?:\s/gi;
/**
 * The end of a line or a sentence, or the name of a source file. Where line breaks were lost, a new line
 * shows as a capital after two plain words, or as the advice that PyTorch adds to every error.
 */
const END = new RegExp(`${LINE_BREAK}|[.!](?:\\s|$)|(?<=[a-z] [a-z]{1,20}) (?=CUDA kernel|[A-Z][a-z]+ )| (?:at |in )?\\S*\\.(?:cuh?|cpp|h|py)\\b`);
const ERROR_NAME = /\b(?:cudaError[A-Z]\w+|[A-Z]+_(?:ERROR|STATUS)_\w+)/g;

/**
 * The error messages in a query, the likeliest first. An ordinary query has none.
 * @param {string} query
 * @returns {string[]}
 */
export function messagesIn(query) {
  const afterLabels = query.split(LABEL).slice(1).map((text) => text.split(END, 1)[0]);
  // A traceback ends with its error.
  const found = afterLabels.reverse().map((text) => text.trim().split(/\s+/, MAX_WORDS).join(" "));
  if (split(query).length > MAX_WORDS) found.push(...(query.match(ERROR_NAME) ?? []));
  const telling = found.filter((text) => split(text).length > 1 || text.length >= SHORTEST_IDENTIFIER);
  return [...new Set(telling)].slice(0, MAX_MESSAGES);
}
