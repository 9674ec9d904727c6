// Extracts error messages from pasted text: a single line, a traceback or a whole log.

import { LINE_BREAK } from "./elements.js";
import { split } from "./words.js";

const MAX_MESSAGES = 3;
const MAX_WORDS = 12;
/** A single word counts as a message only if it has at least this many characters. */
const MIN_IDENTIFIER_LENGTH = 12;

/** The label before a message: `RuntimeError:`, `CUDA error 700:`, `GPUassert:`, `what():`. */
const LABEL = /(?:error|exception|assert|fatal|failed|what\(\))(?: ?\w?\d+| ?\(\w+\)| at \S+)?\]? ?:\s/gi;
/**
 * The end of a message: a line break, the end of a sentence, or a source file's name. If line breaks were lost, a new
 * line is recognised by a capital after two lowercase words, or by the advice that PyTorch appends to every error.
 */
const MESSAGE_END = new RegExp(`${LINE_BREAK}|[.!](?:\\s|$)|(?<=[a-z] [a-z]{1,20}) (?=CUDA kernel|[A-Z][a-z]+ )| (?:at |in )?\\S*\\.(?:cuh?|cpp|h|py)\\b`);
const ERROR_NAME = /\b(?:cudaError[A-Z]\w+|[A-Z]+_(?:ERROR|STATUS)_\w+)/g;

/**
 * Returns the error messages in a query, most likely first. An ordinary query has none.
 * @param {string} query
 * @returns {string[]}
 */
export function messagesIn(query) {
  const afterLabels = query.split(LABEL).slice(1).map((text) => text.split(MESSAGE_END, 1)[0]);
  // A traceback ends with its error.
  const found = afterLabels.reverse().map((text) => text.trim().split(/\s+/, MAX_WORDS).join(" "));
  if (split(query).length > MAX_WORDS) found.push(...(query.match(ERROR_NAME) ?? []));
  const distinctive = found.filter((text) => split(text).length > 1 || text.length >= MIN_IDENTIFIER_LENGTH);
  return [...new Set(distinctive)].slice(0, MAX_MESSAGES);
}
