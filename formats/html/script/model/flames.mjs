// The tree keeps calls from different lines apart, and a flame graph does not. So a box is a set
// of nodes, and the boxes under it are their children grouped by function; inverted, their parents.
// A box is opened only when it is wide enough to be drawn, so the work follows the screen's size.
/** @import {Code} from './data.mjs' */
/** @import {Costs} from './costs.mjs' */
/** @import {Tree} from './tree.mjs' */
import { addCosts, noAmount } from './costs.mjs';
import { NONE } from './data.mjs';

export class Box {
  /** @type {number[]} */
  nodes = [];
  /**
   * For each node, where the costs that it brings begin: at itself or, inverted, at its leaf.
   * @type {number[]}
   */
  origins = [];
  amount = noAmount();
  weight = 0;
  depth = 0;
  /** The parts of its weight in which it was inlined, and restored. */
  inlined = 0;
  restored = 0;
  /** @type {Box[] | null} */
  children = null;

  /**
   * @param {number} fn NONE for the root.
   * @param {Box | null} parent
   */
  constructor(fn, parent) {
    this.fn = fn;
    this.parent = parent;
    if (parent) this.depth = parent.depth + 1;
  }
}

/** @typedef {{box: Box, x: number, width: number}} Placed */

export class Flames {
  /**
   * @param {Code} code
   * @param {Tree} tree
   * @param {Costs} costs
   * @param {boolean} inverted
   */
  constructor(code, tree, costs, inverted) {
    this.places = code.places;
    this.tree = tree;
    this.costs = costs;
    this.inverted = inverted;
    this.root = new Box(NONE, null);
    this.root.nodes.push(0);
    this.root.weight = costs.weight[tree.place.length];
    addCosts(this.root.amount, costs, 0, tree.place.length);
  }

  /**
   * The widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    if (box.children) return box.children;
    const { places, costs } = this;
    const { place, end, parent } = this.tree;
    /** @type {Map<number, Box>} */
    const byFunction = new Map();
    /** @type {(node: number, from: number, to: number) => void} */
    const add = (node, from, to) => {
      const weight = costs.weight[to] - costs.weight[from];
      if (weight === 0 || node === 0) return;
      const fn = places.function[place[node]];
      let child = byFunction.get(fn);
      if (!child) byFunction.set(fn, (child = new Box(fn, box)));
      child.nodes.push(node);
      child.origins.push(from);
      child.weight += weight;
      child.inlined += weight * places.inlined[place[node]];
      child.restored += weight * places.restored[place[node]];
      addCosts(child.amount, costs, from, to);
    };

    if (!this.inverted) {
      for (const node of box.nodes) {
        for (let child = node + 1; child < end[node]; child = end[child]) {
          add(child, child, end[child]);
        }
      }
    } else if (box === this.root) {
      for (let node = 1; node < place.length; ++node) add(node, node, node + 1);
    } else {
      box.origins.forEach((leaf, index) => add(parent[box.nodes[index]], leaf, leaf + 1));
    }
    box.children = [...byFunction.values()].sort((a, b) => b.weight - a.weight || a.fn - b.fn);
    return box.children;
  }

  /**
   * The cost of the stacks that end in a box of the top-down graph.
   * @param {Box} box
   */
  selfOf(box) {
    return box.nodes.reduce((sum, node) => addCosts(sum, this.costs, node, node + 1), noAmount());
  }

  /**
   * Identifies a box by the two ends of one of its stacks, which survive a change of selection.
   * @param {Box} box
   */
  addressOf(box) {
    const { original } = this.tree;
    return box === this.root ? [] : [original[box.origins[0]], original[box.nodes[0]]];
  }

  /**
   * The box of that address or, if the selection has none, the last one on the way to it.
   * @param {number[]} address
   */
  boxAt(address) {
    if (address.length === 0) return this.root;
    const { place, parent, nearest } = this.tree;
    const [leaf, last] = address.map((node) => nearest[node]);
    const path = [];
    for (let node = leaf; node >= (this.inverted ? Math.max(last, 1) : 1); node = parent[node]) {
      path.push(this.places.function[place[node]]);
    }
    let box = this.root;
    for (const fn of this.inverted ? path : path.reverse()) {
      const child = this.childrenOf(box).find((candidate) => candidate.fn === fn);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * A box on the function's costliest stack, or null if it has no cost.
   * @param {number} fn
   */
  findBox(fn) {
    const { place, end, original } = this.tree;
    const { weight } = this.costs;
    /** @type {(from: number, to: number, sizeOf: (node: number) => number) => number} */
    const largest = (from, to, sizeOf) => {
      let [best, most] = [NONE, 0];
      for (let node = from; node < to; ++node) {
        if (sizeOf(node) > most) [best, most] = [node, sizeOf(node)];
      }
      return best;
    };
    const node = largest(1, place.length, (each) =>
      this.places.function[place[each]] === fn ? weight[end[each]] - weight[each] : 0,
    );
    if (node === NONE) return null;
    const ownWeight = (/** @type {number} */ each) => weight[each + 1] - weight[each];
    const leaf = this.inverted ? largest(node, end[node], ownWeight) : node;
    return this.boxAt([original[leaf], original[node]]);
  }

  /**
   * Rows of boxes from the root on, in which `zoomed` and those above it take the whole width.
   * @param {Box} zoomed
   * @param {number} width
   * @param {number} mostRows
   */
  layOut(zoomed, width, mostRows) {
    const leastWidth = 0.5;
    /** @type {Placed[][]} */
    const rows = [];
    for (let box = /** @type {Box | null} */ (zoomed); box; box = box.parent) {
      rows.push([{ box, x: 0, width }]);
    }
    rows.reverse();
    const scale = width / zoomed.weight;
    while (rows.length < mostRows) {
      const row = [];
      for (const above of rows[rows.length - 1]) {
        let x = above.x;
        for (const box of this.childrenOf(above.box)) {
          if (box.weight * scale < leastWidth) break;
          row.push({ box, x, width: box.weight * scale });
          x += box.weight * scale;
        }
      }
      if (row.length === 0) break;
      rows.push(row);
    }
    return rows;
  }
}
