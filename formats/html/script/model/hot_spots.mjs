// The functions and lines that are worth a first look.
/** @import {Analysis} from './analysis.mjs' */
/** @import {Item} from './tallies.mjs' */
import { addCosts, figureOf, hasCost, noAmount } from './costs.mjs';
import { NONE } from './data.mjs';
import { amountIn, tallyByKey } from './tallies.mjs';
import { innermostPlaces } from './tree.mjs';

/**
 * Those with a cost, the largest figure first.
 * @template {Item} Ranked
 * @param {Ranked[]} items
 */
export function ranked(items) {
  return items
    .filter((item) => hasCost(item.amount))
    .sort((a, b) => Math.abs(figureOf(b.amount)) - Math.abs(figureOf(a.amount)) || a.fn - b.fn);
}

/**
 * Each sample goes to the innermost frame of the user's own code, so a line bears the cost of the
 * libraries that it calls. Where no code is known to be the user's, it goes to the innermost frame
 * that is not a wait.
 * @param {Analysis} analysis
 */
export function hotSpots({ data, catalogue, tree, costs, isCompared }) {
  const { places, functions, lines } = data.code;
  const family = places.function.map((fn) => functions.family[fn]);
  const hasOwn = catalogue.families.has('your code');
  const blamed = innermostPlaces(
    tree,
    family.map((kind) => (hasOwn ? kind === 'your code' : kind !== 'waiting')),
  );

  /** @type {Map<number, Item & {waiting: number}>} */
  const spots = new Map();
  /** @param {number} place */
  const findSpot = (place) => {
    const fn = places.function[place];
    const line = isCompared ? NONE : places.line[place];
    const key = fn * (lines.file.length + 1) + line;
    let spot = spots.get(key);
    if (!spot) spots.set(key, (spot = { fn, line, amount: noAmount(), waiting: 0 }));
    return spot;
  };
  /** @type {(Item & {waiting: number} | null)[]} */
  const spotOfPlace = family.map(() => null);
  for (let node = 1; node < blamed.length; ++node) {
    if (costs.weight[node + 1] === costs.weight[node] || blamed[node] === NONE) continue;
    const spot = (spotOfPlace[blamed[node]] ??= findSpot(blamed[node]));
    addCosts(spot.amount, costs, node, node + 1);
    if (family[tree.place[node]] === 'waiting') {
      spot.waiting += costs.after[node + 1] - costs.after[node];
    }
  }
  return ranked([...spots.values()]);
}

/**
 * A function's lines by inclusive cost; in a comparison, by that of the later run.
 * @param {Analysis} analysis
 * @param {number} fn
 * @returns {Item[]}
 */
export function linesOfFunction({ data, tree, costs }, fn) {
  const { places, lines } = data.code;
  const keys = places.line.map((line, place) => (places.function[place] === fn ? line : NONE));
  const tally = tallyByKey(tree, { ...costs, before: null }, keys, lines.file.length);
  return ranked(
    [...new Set(keys)]
      .filter((line) => line !== NONE)
      .map((line) => ({ fn, line, amount: amountIn(tally, 'inclusive', line) })),
  );
}

/**
 * The function that has most of a line's cost. A template's instances share their lines.
 * @param {Analysis} analysis
 * @param {number} line
 */
export function functionAtLine({ data, tree, costs }, line) {
  const { places, functions } = data.code;
  const keys = places.function.map((fn, place) => (places.line[place] === line ? fn : NONE));
  const { inclusive } = tallyByKey(tree, costs, keys, functions.name.length).after;
  const found = keys.filter((fn) => fn !== NONE);
  return found.reduce((best, fn) => (inclusive[fn] > inclusive[best] ? fn : best));
}
