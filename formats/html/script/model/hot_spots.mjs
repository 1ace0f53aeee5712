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
 * libraries that it calls. A sample without such a frame goes to the innermost one that is not a
 * wait. Arcs do not tell where a library's own cost came from, but each call into one has its cost.
 * @param {Analysis} analysis
 */
export function hotSpots(analysis) {
  const { data, catalogue, isCompared, usesArcs } = analysis;
  const { tree, costs } = analysis.basis;
  const { places, functions, lines } = data.code;
  const family = places.function.map((fn) => functions.family[fn]);
  const hasOwn = catalogue.families.has('your code');
  const own = innermostPlaces(tree, family.map((kind) => kind === 'your code'));
  const running = innermostPlaces(tree, family.map((kind) => kind !== 'waiting'));
  /** @param {number} node */
  const blamedFor = (node) => {
    if (places.isArc[tree.place[node]]) {
      return family[tree.place[node]] === 'your code' ? NONE : own[node];
    }
    return own[node] !== NONE || (usesArcs && hasOwn) ? own[node] : running[node];
  };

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
  for (let node = 1; node < own.length; ++node) {
    const blamed = costs.weight[node + 1] === costs.weight[node] ? NONE : blamedFor(node);
    if (blamed === NONE) continue;
    const spot = (spotOfPlace[blamed] ??= findSpot(blamed));
    addCosts(spot.amount, costs, node, node + 1);
    if (family[tree.place[node]] === 'waiting') {
      spot.waiting += costs.after[node + 1] - costs.after[node];
    }
  }
  for (const spot of spots.values()) spot.amount = analysis.within(spot.amount, spot.fn);
  return ranked([...spots.values()]);
}

/**
 * A function's lines by inclusive cost; in a comparison, by that of the later run.
 * @param {Analysis} analysis
 * @param {number} fn
 * @returns {Item[]}
 */
export function linesOfFunction(analysis, fn) {
  const { tree, costs } = analysis.basis;
  const { places, lines } = analysis.data.code;
  const keys = places.line.map((line, place) => (places.function[place] === fn ? line : NONE));
  const tally = tallyByKey(tree, { ...costs, before: null }, keys, lines.file.length);
  return ranked(
    [...new Set(keys)]
      .filter((line) => line !== NONE)
      .map((line) => {
        return { fn, line, amount: analysis.within(amountIn(tally, 'inclusive', line), fn) };
      }),
  );
}

/**
 * The function that has most of a line's cost. A template's instances share their lines. NONE if no
 * sample has the line.
 * @param {Analysis} analysis
 * @param {number} line
 */
export function functionAtLine({ data, basis: { tree, costs } }, line) {
  const { places, functions } = data.code;
  const keys = places.function.map((fn, place) => (places.line[place] === line ? fn : NONE));
  const { inclusive } = tallyByKey(tree, costs, keys, functions.name.length).after;
  const found = keys.filter((fn) => fn !== NONE);
  if (found.length === 0) return NONE;
  return found.reduce((best, fn) => (inclusive[fn] > inclusive[best] ? fn : best));
}
