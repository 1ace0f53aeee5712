// Who calls whom, and which of those calls a picture around one function should show.
/** @import {Analysis, Basis} from './analysis.mjs' */
/** @import {Amount} from './costs.mjs' */
/** @import {Code} from './data.mjs' */
import { addCosts, noAmount } from './costs.mjs';
import { amountIn } from './tallies.mjs';

/**
 * @typedef {object} Call All calls from one function to another. A sample counts once.
 * @property {number} caller
 * @property {number} callee
 * @property {Amount} amount
 * @property {number} weight As in Costs.
 * @property {number} inlined The part of the weight in which the callee was inlined.
 * @property {number} restored Likewise.
 * @property {number} count How often it was made, or 0 if the input does not say.
 * @property {number} addedUntil See tallies.mjs.
 *
 * @typedef {{from: Map<number, Call>[], to: Call[][]}} Calls Both are by function.
 */

/**
 * @param {Code} code
 * @param {Basis} basis
 * @returns {Calls}
 */
export function allCalls({ places, functions }, { tree: { place, parent, end }, costs, counts }) {
  /** @type {Calls} */
  const calls = { from: functions.name.map(() => new Map()), to: functions.name.map(() => []) };
  for (let node = 1; node < place.length; ++node) {
    const weight = costs.weight[end[node]] - costs.weight[node];
    if (weight === 0) node = end[node] - 1;
    if (weight === 0 || parent[node] === 0) continue;
    const caller = places.function[place[parent[node]]];
    const callee = places.function[place[node]];
    let call = calls.from[caller].get(callee);
    if (!call) {
      const sums = { weight: 0, inlined: 0, restored: 0, count: 0, addedUntil: 0 };
      calls.from[caller].set(callee, (call = { caller, callee, amount: noAmount(), ...sums }));
      calls.to[callee].push(call);
    }
    if (counts) call.count += counts[node + 1] - counts[node];
    if (node < call.addedUntil) continue;
    call.addedUntil = end[node];
    addCosts(call.amount, costs, node, end[node]);
    call.weight += weight;
    call.inlined += weight * places.inlined[place[node]];
    call.restored += weight * places.restored[place[node]];
  }
  return calls;
}

/** How much less a function is worth showing for each step up from the centre, and down. */
const FADING = { up: 0.6, down: 0.75 };
/** A direct call with this share of the centre's cost is shown even if it does not fit. */
const ESSENTIAL_SHARE = 0.1;
/** The search ends when this many functions did not fit. */
const MOST_MISFITS = 8;

/**
 * @typedef {object} Surroundings
 * @property {number[]} functions The centre is the first.
 * @property {Call[]} calls First the one by which each other function was reached.
 * @property {boolean} isWhole Whether nothing above the threshold is left out.
 */

/**
 * The callers of the centre and their callers, and its callees and theirs, the nearest and
 * costliest first. A function's cost is taken to be spread evenly over its calls, but only to
 * choose among them: the figures that are shown are the real ones.
 * @param {Analysis} analysis
 * @param {number} centre
 * @param {number} least The threshold, as a share of the centre's cost.
 * @param {number} mostFunctions
 * @param {(found: Surroundings) => boolean} fits
 * @returns {Surroundings}
 */
export function surroundingsOf({ calls, functions }, centre, least, mostFunctions, fits) {
  /** @param {number} fn */
  const weightOf = (fn) => {
    const { after, before } = amountIn(functions, 'inclusive', fn);
    return Math.abs(after) + Math.abs(before);
  };
  /** @type {{fn: number, call: Call, way: 'up' | 'down', part: number, worth: number}[]} */
  const waiting = [];
  /** @type {(fn: number, way: 'up' | 'down', part: number, worth: number) => void} */
  const offerCalls = (fn, way, part, worth) => {
    for (const call of way === 'up' ? calls.to[fn] : calls.from[fn].values()) {
      const ratio = Math.min(call.weight / weightOf(fn), 1);
      const other = way === 'up' ? call.caller : call.callee;
      if (part * ratio < least) continue;
      waiting.push({ fn: other, call, way, part: part * ratio, worth: worth * ratio });
    }
    waiting.sort((a, b) => a.worth - b.worth || b.fn - a.fn);
  };

  const shown = [centre];
  /** @type {Call[]} */
  const leading = [];
  let isWhole = true;
  /** Adds the other calls among the functions, as many as leave the picture readable. */
  const completed = () => {
    const others = shown
      .flatMap((fn) => shown.flatMap((callee) => calls.from[fn].get(callee) ?? []))
      .filter((call) => call.weight >= least * weightOf(centre) && !leading.includes(call))
      .sort((a, b) => b.weight - a.weight);
    const kept = others.filter(
      (call, rank) => rank <= mostFunctions / 2 || call.caller === call.callee,
    );
    return {
      functions: [...shown],
      calls: [...leading, ...kept],
      isWhole: isWhole && kept.length === others.length,
    };
  };

  offerCalls(centre, 'up', 1, 1);
  offerCalls(centre, 'down', 1, 1);
  const misfits = new Set();
  for (let next; (next = waiting.pop());) {
    const { fn, call, way, part, worth } = next;
    if (shown.includes(fn) || misfits.has(fn)) continue;
    if (shown.length === mostFunctions || misfits.size === MOST_MISFITS) {
      isWhole = false;
      break;
    }
    shown.push(fn);
    leading.push(call);
    const isDirect = call.caller === centre || call.callee === centre;
    if ((isDirect && part >= ESSENTIAL_SHARE) || fits(completed())) {
      offerCalls(fn, way, part, worth * FADING[way]);
    } else {
      misfits.add(shown.pop());
      leading.pop();
      isWhole = false;
    }
  }
  return completed();
}
