// Sums over the tree in which a sample counts once, however often recursion repeats a frame. In
// preorder that takes one number for each key: the end of the last subtree that was added to it.
// A node before that end lies inside that subtree, and adds nothing.
/** @import {Basis} from './analysis.mjs' */
/** @import {Code, Sums} from './data.mjs' */
/** @import {Amount, Costs} from './costs.mjs' */
/** @import {Tree} from './tree.mjs' */
import { addCosts, noAmount } from './costs.mjs';
import { NONE } from './data.mjs';

/**
 * @typedef {{after: Sums, before: Sums | null}} Tally
 * @typedef {{fn: number, line: number, amount: Amount}} Item A function at a line, or at NONE.
 * @typedef {Item & {count: number, isNested: boolean}} Neighbour `count` is how often the call was
 *     made, or 0 if the input does not say. A nested caller was itself reached from the function.
 */

/**
 * @param {Tree} tree
 * @param {Costs} costs
 * @param {ArrayLike<number>} keys By place; NONE leaves one out.
 * @param {number} keyCount
 * @returns {Tally}
 */
export function tallyByKey({ place, end }, { after, before, weight }, keys, keyCount) {
  /** @param {Float64Array} sums */
  const oneSide = (sums) => {
    const self = new Float64Array(keyCount);
    const inclusive = new Float64Array(keyCount);
    const addedUntil = new Int32Array(keyCount);
    for (let node = 1; node < place.length; ++node) {
      const key = keys[place[node]];
      if (weight[end[node]] === weight[node]) {
        node = end[node] - 1;
      } else if (key !== NONE) {
        self[key] += sums[node + 1] - sums[node];
        if (node < addedUntil[key]) continue;
        addedUntil[key] = end[node];
        inclusive[key] += sums[end[node]] - sums[node];
      }
    }
    return { self, inclusive };
  };
  return { after: oneSide(after), before: before && oneSide(before) };
}

/**
 * @param {Tally} tally
 * @param {keyof Sums} kind
 * @param {number} key
 * @returns {Amount}
 */
export function amountIn({ after, before }, kind, key) {
  return { after: after[kind][key], before: before ? before[kind][key] : 0 };
}

/**
 * A function's callers and callees, each with the line that makes the call. The lines of two runs
 * need not agree, so a comparison keeps one entry for each function, with a line of the later run.
 * The callers that are not nested add up to the function's inclusive cost.
 * @param {Code} code
 * @param {Basis} basis
 * @param {number} chosen
 * @returns {{callers: Neighbour[], callees: Neighbour[]}}
 */
export function neighboursOf({ places, lines }, { tree, costs, counts }, chosen) {
  const { place, end, parent } = tree;
  /** @type {Map<number, Neighbour & {addedUntil: number}>[]} */
  const [callers, callees] = [new Map(), new Map()];
  /** @type {(items: typeof callers, fn: number, node: number, isNested: boolean) => void} */
  const add = (items, fn, node, isNested) => {
    const line = places.line[place[parent[node]]];
    const key = 2 * (costs.before ? fn : fn * (lines.file.length + 1) + line) + Number(isNested);
    let item = items.get(key);
    if (!item) {
      item = { fn, line: NONE, amount: noAmount(), count: 0, isNested, addedUntil: 0 };
      items.set(key, item);
    }
    if (item.line === NONE && costs.after[end[node]] !== costs.after[node]) item.line = line;
    if (counts) item.count += counts[node + 1] - counts[node];
    if (node < item.addedUntil) return;
    item.addedUntil = end[node];
    addCosts(item.amount, costs, node, end[node]);
  };

  for (let node = 1, outermostEnd = 0; node < place.length; ++node) {
    if (places.function[place[node]] !== chosen) continue;
    const isNested = node < outermostEnd;
    if (!isNested) outermostEnd = end[node];
    if (parent[node] !== 0) add(callers, places.function[place[parent[node]]], node, isNested);
    for (let child = node + 1; child < end[node]; child = end[child]) {
      const callee = places.function[place[child]];
      add(callees, callee, child, callee === chosen);
    }
  }
  return { callers: [...callers.values()], callees: [...callees.values()] };
}
