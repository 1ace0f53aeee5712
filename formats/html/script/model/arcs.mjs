// Inclusive costs from the arcs of a call graph, such as Valgrind's. As in KCachegrind, a function
// costs what the calls to it cost. On a cycle of calls those count nested calls again, so there the
// sum is only an upper bound. It is then held to the cost of the whole cycle, which is exact.
/** @import {Basis} from './analysis.mjs' */
/** @import {Code, Sums} from './data.mjs' */
/** @import {Tally} from './tallies.mjs' */
import { NONE } from './data.mjs';
import { tallyByKey } from './tallies.mjs';

/**
 * For each vertex that lies on a cycle, a number that it shares with the others on it; else NONE.
 * This is Kosaraju's search for strongly connected components, without recursion.
 * @param {number} count
 * @param {number[][]} edges
 */
export function findCycles(count, edges) {
  /** @type {number[][][]} */
  const [forward, backward] = [0, 1].map(() => Array.from({ length: count }, () => []));
  for (const [from, to] of edges) {
    forward[from].push(to);
    backward[to].push(from);
  }
  const finished = [];
  const seen = new Uint8Array(count);
  for (let start = 0; start < count; ++start) {
    const path = seen[start] ? [] : [start];
    for (seen[start] = 1; path.length > 0;) {
      const next = forward[path[path.length - 1]].pop();
      if (next === undefined) {
        finished.push(/** @type {number} */ (path.pop()));
      } else if (!seen[next]) {
        seen[next] = 1;
        path.push(next);
      }
    }
  }
  const component = new Int32Array(count).fill(NONE);
  for (const leader of finished.reverse()) {
    const members = component[leader] === NONE ? [leader] : [];
    for (const member of members) {
      if (component[member] !== NONE) continue;
      component[member] = leader;
      for (const caller of backward[member]) members.push(caller);
    }
  }
  const isCycle = new Uint8Array(count);
  for (const [from, to] of edges) if (component[from] === component[to]) isCycle[component[to]] = 1;
  return component.map((leader) => (isCycle[leader] ? leader : NONE));
}

export class ArcSums {
  /**
   * @param {Code} code
   * @param {Basis} basis
   */
  constructor({ places, functions }, { tree, costs }) {
    const count = functions.name.length;
    /** @param {number} node */
    const functionOf = (node) => places.function[tree.place[node]];
    /**
     * Real and inlined calls. `outer` is the function whose machine code makes the call.
     * @type {{node: number, outer: number, caller: number, callee: number, isArc: boolean}[]}
     */
    const calls = [];
    for (let node = 1, outer = NONE; node < tree.place.length; ++node) {
      if (tree.parent[node] === 0) {
        outer = functionOf(node);
      } else if (costs.weight[tree.end[node]] !== costs.weight[node]) {
        const [caller, callee] = [tree.parent[node], node].map(functionOf);
        calls.push({ node, outer, caller, callee, isArc: places.isArc[tree.place[node]] === 1 });
      }
    }
    const arcs = calls.filter(({ isArc }) => isArc);
    const cycles = findCycles(count, calls.map(({ caller, callee }) => [caller, callee]));
    /** Of the functions with machine code of their own. Direct recursion does not count. */
    this.cycles = findCycles(
      count,
      arcs.filter((arc) => arc.outer !== arc.callee).map(({ outer, callee }) => [outer, callee]),
    );

    /** By function, whether its inclusive cost is only an upper bound. */
    this.isBound = Array.from(this.cycles, (cycle) => cycle !== NONE);
    const recurs = new Set(arcs.filter((arc) => arc.outer === arc.callee).map((arc) => arc.outer));
    const hosts = new Map();
    for (const { outer, callee, isArc } of calls) {
      if (isArc || cycles[callee] === NONE) continue;
      const hasSeveral = (hosts.get(callee) ?? outer) !== outer;
      hosts.set(callee, outer);
      this.isBound[callee] ||= hasSeveral || this.cycles[outer] !== NONE || recurs.has(outer);
    }

    const keys = places.function.map((fn, place) => (places.isArc[place] ? NONE : fn));
    const tally = tallyByKey(tree, costs, keys, count);
    /** @type {(sums: Sums, running: Float64Array) => Sums} */
    const oneSide = ({ self, inclusive: withCalls }, running) => {
      const costOf = (/** @type {number} */ node) => running[tree.end[node]] - running[node];
      const inclusive = Float64Array.from(withCalls);
      const incoming = new Float64Array(count);
      for (const { node, outer, callee } of arcs) {
        if (outer === callee) inclusive[callee] -= costOf(node);
        else incoming[callee] += costOf(node);
      }
      const ofCycle = new Float64Array(count);
      for (let fn = 0; fn < count; ++fn) if (cycles[fn] !== NONE) ofCycle[cycles[fn]] += self[fn];
      for (const { node, caller, callee } of calls) {
        if (cycles[caller] !== NONE && cycles[caller] !== cycles[callee]) {
          ofCycle[cycles[caller]] += costOf(node);
        }
      }
      for (let fn = 0; fn < count; ++fn) {
        if (incoming[fn] !== 0) inclusive[fn] = Math.max(incoming[fn], self[fn]);
        if (this.isBound[fn]) inclusive[fn] = Math.min(inclusive[fn], ofCycle[cycles[fn]]);
      }
      return { self, inclusive };
    };
    /** @type {Tally} */
    this.functions = {
      after: oneSide(tally.after, costs.after),
      before: tally.before && costs.before && oneSide(tally.before, costs.before),
    };
  }
}

/**
 * A recursive call is counted at each depth, so a line's cost is held to that of its functions.
 * @param {Code} code
 * @param {Tally} lines
 * @param {Tally} functions
 * @returns {Tally}
 */
export function withinFunctions({ places, functions: { isNested } }, lines, functions) {
  const owners = Array.from(lines.after.self, () => /** @type {Set<number>} */ (new Set()));
  places.line.forEach((line, place) => owners[line]?.add(places.function[place]));
  /** @type {(ofLines: Sums, ofFunctions: Sums) => Sums} */
  const oneSide = ({ self, inclusive }, ofFunctions) => ({
    self,
    inclusive: owners.map((fns, line) => {
      const outer = [...fns].filter((fn) => !isNested[fn]);
      const counted = outer.length > 0 ? outer : [...fns];
      const most = counted.reduce((sum, fn) => sum + ofFunctions.inclusive[fn], 0);
      return most > 0 ? Math.min(inclusive[line], most) : inclusive[line];
    }),
  });
  return {
    after: oneSide(lines.after, functions.after),
    before: lines.before && functions.before && oneSide(lines.before, functions.before),
  };
}
