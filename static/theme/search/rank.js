// Finds and ranks the entries for a query.

import { readPage } from "../dom.js";
import { messagesIn } from "./messages.js";
import { Dictionary, entry, manifest, postings } from "./store.js";
import { containsPhrase, distance, phrase, split, stem } from "./words.js";

/** @import { Manifest } from "./store.js" */

/** Points per rank: 1, 2, 4 or 8 mentions; a heading or the summary; the title; an alias; the term. */
const POINTS = [1, 1.4, 1.8, 2.2, 3.5, 6, 9, 10];
const ALIAS_RANK = 6;
const TITLE_RANK = 5;
/** Limits the download per query. A small book is exempt, because its whole index is not much larger. */
const MAX_SHARDS = 7;
/** How much the shard limit grows for each additional message in a pasted text. */
const SHARDS_PER_EXTRA_MESSAGE = 3;
const SMALL_BOOK_SHARDS = 16;
const MAX_WORDS = 24;
const MAX_RERANKED = 6;
/** How many of the top pages are fetched to check whether they quote an error message. */
const MAX_PAGES_READ = 3;
/** Only this many leading words must match, because a message often ends in details such as sizes. */
const QUOTED_WORDS = 6;
const MIN_DISTINCTIVE_NAME_LENGTH = 13;
const MAX_CHARACTERS = 100_000;
const MAX_KEY_SUFFIX = "\uffff";
const STOP_WORDS = new Set(
  "a an and are as at be by do does how i in is it my of on or that the this to was what why with".split(" "),
);

/**
 * @typedef {object} SearchResult
 * @property {Manifest} index The version of the index that the entry numbers refer to.
 * @property {number[]} numbers The entries, best first.
 * @property {Set<number>} complete The entries that match the whole query. The rest are partial matches.
 * @property {string} [message] The error message that was extracted from the query and searched for.
 * @property {Set<string>} spellings The words to highlight.
 * @property {number} knownWordCount How many of the query's words occur in the book.
 */

/**
 * @typedef {object} Match The hits for one word of the query.
 * @property {Map<number, number>} points The points of each entry.
 * @property {Set<string>} spellings The index words that matched the query word.
 * @property {boolean} named Whether any hit was in a term, abbreviation or alias.
 */

/**
 * @param {Match} match
 * @param {[string, string]} found A word of the index and its postings.
 * @param {number} factor
 * @param {number} [minRank]
 */
function add(match, [word, encoded], factor, minRank = 0) {
  for (const [number, rank] of postings(encoded)) {
    if (rank < minRank) continue;
    match.points.set(number, Math.max(match.points.get(number) ?? 0, POINTS[rank] * factor));
    match.named ||= rank >= ALIAS_RANK;
    match.spellings.add(word);
  }
}

/**
 * Looks up a word, its singular or plural, its completions, and words with the same stem.
 * @param {Dictionary} dictionary
 * @param {string} word
 * @param {number} shardLimit
 * @returns {Promise<Match | null>}
 */
async function lookUp(dictionary, word, shardLimit) {
  const singular = word.replace(/(?<=...)(?:(?<=ch|sh|ss|x)es|(?<!s)s)$/, "");
  const root = stem(singular);
  const [found, others] = await Promise.all([
    dictionary.range(word, /^\d+$/.test(word) ? word : word + MAX_KEY_SUFFIX, shardLimit),
    root === word ? [] : dictionary.range(root, root === singular ? root : root + MAX_KEY_SUFFIX, shardLimit),
  ]);
  if (!found) return null;
  /** @type {Match} */
  const match = { points: new Map(), spellings: new Set(), named: false };
  for (const each of [...found, ...(others ?? [])]) {
    const isForm = [singular, `${word}s`, `${word}es`].includes(each[0]);
    const factor = each[0] === word ? 1 : isForm ? 0.85 : each[0].startsWith(word) ? 0.5 : 0.4;
    add(match, each, factor, word.length === 1 && each[0] !== word ? TITLE_RANK : 0);
  }
  return match;
}

/**
 * Adds to `match` the name words within a small edit distance of `word`, and returns the closest one, or else `word`.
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
    .map((name) => ({ name, edits: distance(word, name) }))
    .filter(({ edits }) => edits <= allowed)
    .sort((a, b) => a.edits - b.edits);
  // A word that occurs in the book, such as `wrap` beside `warp`, is less likely to be a typo.
  const factor = match.points.size ? 0.15 : 0.7;
  const lookups = near.slice(0, 4).map(async ({ name, edits }) => {
    for (const found of (await dictionary.range(name, name, 1)) ?? []) add(match, found, factor / edits, ALIAS_RANK);
  });
  await Promise.all(lookups);
  return near.length ? near[0].name : word;
}

/**
 * Searches for the error messages in the query or, if there are none, for its words.
 * @param {string} query
 * @returns {Promise<SearchResult>}
 */
export async function search(query) {
  const index = await manifest();
  const text = query.slice(-MAX_CHARACTERS);
  const isSmall = index.firstKeys.length <= SMALL_BOOK_SHARDS;
  const dictionary = new Dictionary(index, isSmall ? Infinity : MAX_SHARDS);
  /** @type {SearchResult | undefined} */
  let first;
  for (const message of messagesIn(text)) {
    const found = await searchForMessage(dictionary, message);
    if (found.complete.size) return found;
    first ??= found;
    dictionary.maxShards += SHARDS_PER_EXTRA_MESSAGE;
  }
  return first ?? searchForWords(dictionary, text);
}

/**
 * Searches for an error message. Messages share many words, so a complete match must contain the message as a phrase.
 * @param {Dictionary} dictionary
 * @param {string} message
 * @returns {Promise<SearchResult>}
 */
async function searchForMessage(dictionary, message) {
  const found = await searchForWords(dictionary, message);
  const whole = phrase(message);
  const opening = whole.split(" ", QUOTED_WORDS).join(" ");
  const best = found.numbers.slice(0, MAX_RERANKED);
  const entries = await Promise.all(best.map((number) => entry(found.index, number)));

  const isNamed = entries.map(({ kind, term, abbreviation, aliases }) => {
    const names = [term, abbreviation, ...aliases].map(phrase);
    // A message that mentions "shared memory" is not answered by that term's page.
    return names.some((name) => containsPhrase(name, opening) || (kind === "error" && isDistinctivePart(name, whole)));
  });
  const quotesMessage = async (/** @type {{url: string}} */ { url }) => {
    const body = (await readPage(url))?.querySelector("[data-searchable]");
    return containsPhrase(phrase(body?.innerHTML.replace(/<[^>]*>/g, " ") ?? ""), opening);
  };
  const hasMessage = isNamed.includes(true) ? isNamed : await Promise.all(entries.slice(0, MAX_PAGES_READ).map(quotesMessage));
  const complete = new Set(best.filter((_, at) => hasMessage[at]));
  return { ...found, message, complete, numbers: [...new Set([...complete, ...found.numbers])] };
}

/**
 * Whether the message contains the name, and the name is too long to be merely a common word or two.
 * @param {string} name
 * @param {string} message
 */
function isDistinctivePart(name, message) {
  return containsPhrase(message, name) && (name.length >= MIN_DISTINCTIVE_NAME_LENGTH || 2 * name.length >= message.length);
}

/**
 * @param {Dictionary} dictionary
 * @param {string} query
 * @returns {Promise<SearchResult>}
 */
async function searchForWords(dictionary, query) {
  const index = dictionary.manifest;
  const whole = phrase(query);
  const all = [...new Map(split(query).map((word) => [word.text, word])).values()].slice(-MAX_WORDS);
  const keywords = all.filter((word) => !STOP_WORDS.has(word.text));
  // Sort the longest words first, so that they are looked up before the shard limit is reached.
  const words = (keywords.length ? keywords : all).sort((a, b) => b.text.length - a.text.length);
  if (!words.length) return { index, numbers: [], complete: new Set(), spellings: new Set(), knownWordCount: 0 };

  const isShort = words.length <= 3;
  const [names, ...looked] = await Promise.all([
    dictionary.range(`=${whole}`, `=${whole}${MAX_KEY_SUFFIX}`, 1),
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
  // A word skipped because of the shard limit is `null`, and does not affect any entry's score.
  const read = (await Promise.all(retried)).flat().filter((match) => match !== null);
  const matches = read.filter((match) => match.points.size);

  const scores = score(matches, index.count);
  for (const [name, encoded] of names ?? []) {
    for (const [number, rank] of postings(encoded)) {
      // An exact name match ranks first, followed by names that start with the query.
      const bonus = name === `=${whole}` ? 100 * rank : (rank * (whole.length + 1)) / name.length;
      scores.set(number, (scores.get(number) ?? 0) + bonus);
    }
  }
  const order = () => [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([number]) => number);
  const meant = whole.split(" ").map((word) => corrections.get(word) ?? word);
  await Promise.all(order().slice(0, MAX_RERANKED).map((number) => rewardNames(index, scores, number, meant.join(" "))));
  const spellings = new Set(matches.flatMap((match) => [...match.spellings]));
  const numbers = order();
  const complete = new Set(numbers.filter((number) => read.every((match) => match.points.has(number))));
  return { index, numbers, complete, spellings, knownWordCount: matches.length };
}

/**
 * Scores the entries. Rare words weigh more, and an entry that lacks some query words is penalised heavily.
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
  const best = [...sums.values()].reduce((max, [, share]) => Math.max(max, share), 0);
  const kept = [...sums].filter(([, [sum, share]]) => share > 0.6 * best || sum > POINTS[4]);
  return new Map(kept.map(([number, [sum, share]]) => [number, sum * share]));
}

/**
 * Boosts an entry whose whole name occurs in the query, as is common in pasted messages and questions.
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
