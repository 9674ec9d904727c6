// Finds and orders the entries for a query.

import { readPage } from "../dom.js";
import { messagesIn } from "./messages.js";
import { Dictionary, entry, manifest, postings } from "./store.js";
import { containsPhrase, distance, phrase, split, stem } from "./words.js";

/** @import { Manifest } from "./store.js" */

/** For each rank: mentioned 1, 2, 4 or 8 times; in a heading or the summary; the title; an alias; the term. */
const POINTS = [1, 1.4, 1.8, 2.2, 3.5, 6, 9, 10];
const ALIAS = 6;
const TITLE = 5;
/** Bounds what one query downloads. A small book has hardly more shards in all. */
const MAX_SHARDS = 7;
/** What each further message of one pasted text may add to that. */
const FURTHER_SHARDS = 3;
const SMALL_BOOK_SHARDS = 16;
const MAX_WORDS = 24;
const RERANKED = 6;
/** How many of the best pages are read, to see whether they quote an error message. */
const PAGES_READ = 3;
/** A message often ends in details of its own, such as sizes, so only its first words must be quoted. */
const QUOTED_WORDS = 6;
const TELLING_NAME_LENGTH = 13;
const MAX_CHARACTERS = 100_000;
const END = "\uffff";
const STOP_WORDS = new Set(
  "a an and are as at be by do does how i in is it my of on or that the this to was what why with".split(" "),
);

/**
 * @typedef {object} Found
 * @property {Manifest} index The build of the site that the numbers belong to.
 * @property {number[]} numbers The entries, best first.
 * @property {Set<number>} complete Those that match the whole query. The rest are partial matches.
 * @property {string} [message] The error message that was taken from the query, and searched for.
 * @property {Set<string>} spellings The words to mark.
 * @property {number} wanted How many words of the query the book has.
 */

/**
 * @typedef {object} Match What one word of the query found.
 * @property {Map<number, number>} points For each entry.
 * @property {Set<string>} spellings The words of the index that stood for it.
 * @property {boolean} named Whether any was part of a name.
 */

/**
 * @param {Match} match
 * @param {[string, string]} found A word of the index and its postings.
 * @param {number} factor
 * @param {number} [leastRank]
 */
function add(match, [word, encoded], factor, leastRank = 0) {
  for (const [number, rank] of postings(encoded)) {
    if (rank < leastRank) continue;
    match.points.set(number, Math.max(match.points.get(number) ?? 0, POINTS[rank] * factor));
    match.named ||= rank >= ALIAS;
    match.spellings.add(word);
  }
}

/**
 * A word, its singular or plural, the words that it begins, and those with its stem.
 * @param {Dictionary} dictionary
 * @param {string} word
 * @param {number} reach
 * @returns {Promise<Match | null>}
 */
async function lookUp(dictionary, word, reach) {
  const singular = word.replace(/(?<=...)(?:(?<=ch|sh|ss|x)es|(?<!s)s)$/, "");
  const root = stem(singular);
  const [found, others] = await Promise.all([
    dictionary.range(word, /^\d+$/.test(word) ? word : word + END, reach),
    root === word ? [] : dictionary.range(root, root === singular ? root : root + END, reach),
  ]);
  if (!found) return null;
  /** @type {Match} */
  const match = { points: new Map(), spellings: new Set(), named: false };
  for (const each of [...found, ...(others ?? [])]) {
    const isForm = [singular, `${word}s`, `${word}es`].includes(each[0]);
    const factor = each[0] === word ? 1 : isForm ? 0.85 : each[0].startsWith(word) ? 0.5 : 0.4;
    add(match, each, factor, word.length === 1 && each[0] !== word ? TITLE : 0);
  }
  return match;
}

/**
 * Adds the names that the word may be a slip for.
 * @param {Dictionary} dictionary
 * @param {string} word
 * @param {Match} match
 */
async function correct(dictionary, word, match) {
  const allowed = word.length >= 8 ? 2 : 1;
  const key = (/** @type {number} */ length) => `~${String(length).padStart(2, "0")}`;
  const lists = (await dictionary.range(key(word.length - allowed), key(word.length + allowed), 3)) ?? [];
  const near = lists
    .flatMap(([, names]) => names.split(" "))
    .map((name) => ({ name, slips: distance(word, name) }))
    .filter(({ slips }) => slips <= allowed)
    .sort((a, b) => a.slips - b.slips);
  // A word that the book really uses, as `wrap` beside `warp`, is less likely a slip.
  const factor = match.points.size ? 0.15 : 0.7;
  const lookups = near.slice(0, 4).map(async ({ name, slips }) => {
    for (const found of (await dictionary.range(name, name, 1)) ?? []) add(match, found, factor / slips, ALIAS);
  });
  await Promise.all(lookups);
  return near.length ? near[0].name : word;
}

/**
 * @param {string} query
 * @returns {Promise<Found>}
 */
export async function search(query) {
  const index = await manifest();
  const text = query.slice(-MAX_CHARACTERS);
  const isSmall = index.firstKeys.length <= SMALL_BOOK_SHARDS;
  const dictionary = new Dictionary(index, isSmall ? Infinity : MAX_SHARDS);
  /** @type {Found | undefined} */
  let first;
  for (const message of messagesIn(text)) {
    const found = await searchForMessage(dictionary, message);
    if (found.complete.size) return found;
    first ??= found;
    dictionary.mostShards += FURTHER_SHARDS;
  }
  return first ?? searchForWords(dictionary, text);
}

/**
 * Error messages share most of their words, so a page matches only if it has the message itself.
 * @param {Dictionary} dictionary
 * @param {string} message
 * @returns {Promise<Found>}
 */
async function searchForMessage(dictionary, message) {
  const found = await searchForWords(dictionary, message);
  const whole = phrase(message);
  const opening = whole.split(" ", QUOTED_WORDS).join(" ");
  const best = found.numbers.slice(0, RERANKED);
  const entries = await Promise.all(best.map((number) => entry(found.index, number)));

  const isNamed = entries.map(({ kind, term, abbreviation, aliases }) => {
    const names = [term, abbreviation, ...aliases].map(phrase);
    // "shared memory" in a message does not make that term's page the answer.
    return names.some((name) => containsPhrase(name, opening) || (kind === "error" && isMostOf(name, whole)));
  });
  const quotesIt = async (/** @type {{url: string}} */ { url }) => {
    const body = (await readPage(url))?.querySelector("[data-searchable]");
    return containsPhrase(phrase(body?.innerHTML.replace(/<[^>]*>/g, " ") ?? ""), opening);
  };
  const hasIt = isNamed.includes(true) ? isNamed : await Promise.all(entries.slice(0, PAGES_READ).map(quotesIt));
  const complete = new Set(best.filter((_, at) => hasIt[at]));
  return { ...found, message, complete, numbers: [...new Set([...complete, ...found.numbers])] };
}

/**
 * Whether a name stands in a message, and is more than a common word or two of it.
 * @param {string} name
 * @param {string} message
 */
function isMostOf(name, message) {
  return containsPhrase(message, name) && (name.length >= TELLING_NAME_LENGTH || 2 * name.length >= message.length);
}

/**
 * @param {Dictionary} dictionary
 * @param {string} query
 * @returns {Promise<Found>}
 */
async function searchForWords(dictionary, query) {
  const index = dictionary.manifest;
  const whole = phrase(query);
  const all = [...new Map(split(query).map((word) => [word.text, word])).values()].slice(-MAX_WORDS);
  const telling = all.filter((word) => !STOP_WORDS.has(word.text));
  // The longest come first, and so are the ones looked up if not all can be.
  const words = (telling.length ? telling : all).sort((a, b) => b.text.length - a.text.length);
  if (!words.length) return { index, numbers: [], complete: new Set(), spellings: new Set(), wanted: 0 };

  const isShort = words.length <= 3;
  const [names, ...looked] = await Promise.all([
    dictionary.range(`=${whole}`, `=${whole}${END}`, 1),
    ...words.map((word) => lookUp(dictionary, word.text, words.length === 1 ? 3 : 1)),
  ]);
  /** @type {Map<string, string>} */
  const corrections = new Map();
  const retried = words.map(async ({ text, pieces }, at) => {
    const match = looked[at];
    if (match && !match.named && text.length >= 4 && /\D/.test(text) && (isShort || !match.points.size)) {
      const unknown = !match.points.size;
      const name = await correct(dictionary, text, match);
      if (unknown) corrections.set(text, name);
    }
    if (match?.points.size !== 0 || !pieces.length) return [match];
    return [match, ...(await Promise.all(pieces.map((piece) => lookUp(dictionary, piece, 1))))];
  });
  // A word that the limit on shards left unread is `null`, and counts neither for nor against an entry.
  const read = (await Promise.all(retried)).flat().filter((match) => match !== null);
  const matches = read.filter((match) => match.points.size);

  const scores = score(matches, index.count);
  for (const [name, encoded] of names ?? []) {
    for (const [number, rank] of postings(encoded)) {
      // An entry of exactly this name comes first, and then those whose names begin so.
      const bonus = name === `=${whole}` ? 100 * rank : (rank * (whole.length + 1)) / name.length;
      scores.set(number, (scores.get(number) ?? 0) + bonus);
    }
  }
  const order = () => [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([number]) => number);
  const meant = whole.split(" ").map((word) => corrections.get(word) ?? word);
  await Promise.all(order().slice(0, RERANKED).map((number) => rewardNames(index, scores, number, meant.join(" "))));
  const spellings = new Set(matches.flatMap((match) => [...match.spellings]));
  const numbers = order();
  const complete = new Set(numbers.filter((number) => read.every((match) => match.points.has(number))));
  return { index, numbers, complete, spellings, wanted: matches.length };
}

/**
 * Rare words count for more, and an entry that lacks some of the query falls far behind.
 * @param {Match[]} matches
 * @param {number} count The number of entries in the book.
 */
function score(matches, count) {
  const weights = matches.map((match) => Math.log(1 + count / match.points.size));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  /** @type {Map<number, [number, number]>} */
  const sums = new Map();
  matches.forEach((match, at) => {
    for (const [number, points] of match.points) {
      const [sum, share] = sums.get(number) ?? [0, 0];
      sums.set(number, [sum + (points * weights[at]) / total, share + weights[at] / total]);
    }
  });
  const best = [...sums.values()].reduce((most, [, share]) => Math.max(most, share), 0);
  const kept = [...sums].filter(([, [sum, share]]) => share > 0.6 * best || sum > POINTS[4]);
  return new Map(kept.map(([number, [sum, share]]) => [number, sum * share]));
}

/**
 * A pasted message or a question often has a whole name inside it.
 * @param {Manifest} index
 * @param {Map<number, number>} scores
 * @param {number} number
 * @param {string} query
 */
async function rewardNames(index, scores, number, query) {
  const { term, abbreviation, aliases } = await entry(index, number);
  const inside = [term, abbreviation, ...aliases].map(phrase).filter((name) => containsPhrase(query, name));
  const longest = Math.max(0, ...inside.map((name) => name.length));
  scores.set(number, (scores.get(number) ?? 0) + (POINTS[7] * longest) / query.length);
}
