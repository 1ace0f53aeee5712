// Lays a directed graph out in layers, by Sugiyama's method. Links that would close a cycle are
// turned round, and each box goes below those that lead to it. A layer of labels lies between two
// layers of boxes, and a link has a slot of its own in each layer that it passes. Slots never
// overlap, and links bend only in the gaps between layers, so none crosses a box or a label.

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {{x: number, y: number}} Point
 * @typedef {{from: number, to: number, label: Size, strength: number}} Link `strength` is from 0
 *     to 1, and the stronger links are kept straighter.
 *
 * @typedef {object} Route
 * @property {Point[]} points From `from` to `to`. They run straight up or down, or bend between
 *     two such stretches. A link from a box to itself has two, on the box's right side.
 * @property {Point} label Its top left corner.
 *
 * @typedef {Size & {boxes: Point[], routes: Route[]}} Layout A box is at its top left corner.
 *
 * @typedef {object} Slot
 * @property {number} layer
 * @property {number} x Of a box's middle, or of a link's line.
 * @property {number} left The room that it needs on that side of x.
 * @property {number} right
 * @property {number} height
 * @property {Tie[]} above
 * @property {Tie[]} below
 *
 * @typedef {{slot: Slot, pull: number}} Tie
 */

export const LOOP_WIDTH = 20;
const SLOT_GAP = 12;
const LABEL_INSET = 7;
const LAYOUT_MARGIN = 8;

/**
 * Each link's upper and lower box. Earlier links are the last to be turned round.
 * @type {(count: number, links: Link[]) => number[][]}
 */
function withoutCycles(count, links) {
  const below = Array.from({ length: count }, () => /** @type {number[]} */ ([]));
  return links.map(({ from, to }) => {
    if (from === to) return [from, to];
    const reached = new Set([to]);
    for (const box of reached) for (const next of below[box]) reached.add(next);
    const [upper, lower] = reached.has(from) ? [to, from] : [from, to];
    below[upper].push(lower);
    return [upper, lower];
  });
}

/**
 * Each box goes as high as it can, and then down again if that shortens more links than it extends.
 * @type {(count: number, ends: number[][]) => number[]}
 */
function ranksOf(count, ends) {
  const ranks = Array(count).fill(0);
  for (let round = 0; round < count; ++round) {
    for (const [upper, lower] of ends) ranks[lower] = Math.max(ranks[lower], ranks[upper] + 1);
  }
  for (const box of [...ranks.keys()].sort((a, b) => ranks[b] - ranks[a])) {
    const lower = ends.filter(([upper]) => upper === box).map(([, end]) => ranks[end]);
    const fromAbove = ends.filter(([, end]) => end === box).length;
    if (lower.length > fromAbove) ranks[box] = Math.min(...lower) - 1;
  }
  const top = Math.min(...ranks);
  return ranks.map((rank) => rank - top);
}

/**
 * The positions nearest to the wanted ones, in the same order, that keep the distances between
 * neighbours. Neighbours that collide are pooled, and move as one.
 * @param {{wanted: number, pull: number, distance: number}[]} items `distance` is from the last.
 */
function spreadOut(items) {
  /** @type {{sum: number, pull: number, count: number}[]} */
  const pools = [];
  let offset = 0;
  const offsets = items.map(({ wanted, pull, distance }) => {
    offset += distance;
    const pool = { sum: (wanted - offset) * pull, pull, count: 1 };
    for (let last; (last = pools.at(-1)) && last.sum / last.pull > pool.sum / pool.pull;) {
      pool.sum += last.sum;
      pool.pull += last.pull;
      pool.count += last.count;
      pools.pop();
    }
    pools.push(pool);
    return offset;
  });
  const starts = pools.flatMap(({ sum, pull, count }) => Array(count).fill(sum / pull));
  return offsets.map((each, index) => starts[index] + each);
}

/** @type {(ties: Tie[], otherwise: number) => number} */
function meanOf(ties, otherwise) {
  let [sum, pulls] = [0, 0];
  for (const { slot, pull } of ties) {
    sum += slot.x * pull;
    pulls += pull;
  }
  return pulls === 0 ? otherwise : sum / pulls;
}

/**
 * Sorts each layer by where its slots' neighbours are, and keeps the order with fewest crossings.
 * @param {Slot[][]} layers
 */
function untangled(layers) {
  const sweeps = 6;
  /** @param {Slot[]} layer */
  const number = (layer) => layer.forEach((slot, index) => (slot.x = (index + 0.5) / layer.length));
  /** @param {Slot[]} layer */
  const crossingsUnder = (layer) => {
    const ends = layer.flatMap(({ below }) =>
      below.map(({ slot }) => slot.x).sort((a, b) => a - b),
    );
    return ends.reduce((sum, x, at) => sum + ends.slice(at).filter((next) => next < x).length, 0);
  };
  layers.forEach(number);
  let best = { layers, crossings: Infinity };
  for (let sweep = 0; sweep < sweeps && best.crossings > 0; ++sweep) {
    const isDown = sweep % 2 === 0;
    for (const layer of isDown ? layers : [...layers].reverse()) {
      for (const slot of layer) slot.x = meanOf(isDown ? slot.above : slot.below, slot.x);
      number(layer.sort((a, b) => a.x - b.x));
    }
    const crossings = layers.reduce((sum, layer) => sum + crossingsUnder(layer), 0);
    if (crossings < best.crossings) best = { layers: layers.map((each) => [...each]), crossings };
  }
  return best.layers;
}

/**
 * Moves each slot towards its neighbours in the layers above and below, again and again.
 * @param {Slot[][]} layers
 */
function align(layers) {
  const sweeps = 16;
  for (const slot of layers.flat()) slot.x = 0;
  for (let sweep = 0; sweep < sweeps; ++sweep) {
    for (const layer of sweep % 2 === 0 ? layers : [...layers].reverse()) {
      const items = layer.map((slot, index) => {
        const ties = slot.above.concat(slot.below);
        return {
          wanted: meanOf(ties, slot.x),
          pull: ties.reduce((sum, { pull }) => sum + pull, 0.01),
          distance: index === 0 ? 0 : layer[index - 1].right + SLOT_GAP + slot.left,
        };
      });
      spreadOut(items).forEach((x, index) => (layer[index].x = x));
    }
  }
  const least = Math.min(...layers.flat().map(({ x, left }) => x - left));
  for (const slot of layers.flat()) slot.x = Math.round(slot.x - least) + LAYOUT_MARGIN;
}

/**
 * Lines up as many of a long link's slots as their neighbours leave room for.
 * @param {Slot[]} slots Without the boxes at its ends.
 * @param {Slot[][]} layers
 */
function straighten(slots, layers) {
  const rooms = slots.map((slot) => {
    const index = layers[slot.layer].indexOf(slot);
    const [before, after] = [index - 1, index + 1].map((at) => layers[slot.layer][at]);
    return [
      slot.left + (before ? before.x + before.right + SLOT_GAP - 1 : LAYOUT_MARGIN),
      after ? after.x - after.left - SLOT_GAP + 1 - slot.right : Infinity,
    ];
  });
  for (let start = 0, end = 0; start < slots.length; start = end) {
    let [least, most] = rooms[end++];
    for (; end < slots.length && rooms[end][0] <= most && rooms[end][1] >= least; ++end) {
      [least, most] = [Math.max(least, rooms[end][0]), Math.min(most, rooms[end][1])];
    }
    const run = slots.slice(start, end);
    const mean = Math.round(run.reduce((sum, { x }) => sum + x, 0) / run.length);
    for (const slot of run) slot.x = Math.min(Math.max(mean, least), most);
  }
}

/**
 * Where each tie leaves one side of a box: as near to straight as the other ties allow.
 * @type {(box: Slot, ties: Tie[]) => Map<Slot, number>}
 */
function portsOf(box, ties) {
  const reach = box.left - 20;
  const sorted = ties.map(({ slot }) => slot).sort((a, b) => a.x - b.x);
  const step = Math.min(16, (2 * reach) / sorted.length);
  let last = -Infinity;
  return new Map(
    sorted.map((slot, index) => {
      const most = box.x + reach - step * (sorted.length - 1 - index);
      last = Math.min(Math.max(slot.x, last + step, box.x - reach), most);
      return [slot, last];
    }),
  );
}

/**
 * The top and the height of each layer. A gap grows with the distance that links cross in it.
 * @param {Slot[][]} layers
 */
function bandsOf(layers) {
  let top = LAYOUT_MARGIN;
  return layers.map((layer) => {
    const band = { top, height: Math.max(0, ...layer.map(({ height }) => height)) };
    const runs = layer.flatMap(({ x, below }) => below.map(({ slot }) => Math.abs(slot.x - x)));
    top += band.height + Math.round(Math.min(14 + Math.max(0, ...runs) / 14, 48));
    return band;
  });
}

/**
 * @param {Size[]} sizes Of the boxes, which are equally high. There is at least one.
 * @param {Link[]} links At most one from each box to each, the most important first.
 * @returns {Layout}
 */
export function layOutGraph(sizes, links) {
  const ends = withoutCycles(sizes.length, links);
  const ranks = ranksOf(sizes.length, ends.filter(([upper, lower]) => upper !== lower));
  /** @type {Slot[][]} */
  const unordered = Array.from({ length: 2 * Math.max(...ranks) + 1 }, () => []);
  /** @type {(layer: number, left: number, right: number, height: number) => Slot} */
  const addSlot = (layer, left, right, height) => {
    const slot = { layer, x: 0, left, right, height, above: [], below: [] };
    unordered[layer].push(slot);
    return slot;
  };
  const boxes = sizes.map(({ width, height }, box) =>
    addSlot(2 * ranks[box], width / 2, width / 2, height),
  );
  const chains = links.map(({ label, strength }, index) => {
    const [upper, lower] = ends[index].map((box) => boxes[box]);
    if (upper === lower) {
      upper.right += LOOP_WIDTH + LABEL_INSET + label.width;
      return [upper];
    }
    const chain = [upper, addSlot(upper.layer + 1, 2, LABEL_INSET + label.width, label.height)];
    while (upper.layer + chain.length < lower.layer) {
      chain.push(addSlot(upper.layer + chain.length, 2, 2, 0));
    }
    chain.push(lower);
    chain.slice(1).forEach((slot, step) => {
      const pull = (1 + 2 * strength) * (step > 0 && slot !== lower ? 4 : 1);
      chain[step].below.push({ slot, pull });
      slot.above.push({ slot: chain[step], pull });
    });
    return chain;
  });

  const layers = untangled(unordered);
  align(layers);
  for (const chain of chains) straighten(chain.slice(1, -1), layers);
  const bands = bandsOf(layers);
  /** @type {(chain: Slot[], index: number) => Route} */
  const routeOf = (chain, index) => {
    const { from, label } = links[index];
    const [upper, lower] = [chain[0], chain[chain.length - 1]];
    const { top, height } = bands[upper.layer];
    if (upper === lower) {
      const [x, y] = [upper.x + upper.left, top + height / 2];
      return {
        points: [-1, 1].map((side) => ({ x, y: y + (side * height) / 4 })),
        label: { x: x + LOOP_WIDTH + LABEL_INSET, y: y - label.height / 2 },
      };
    }
    const entry = portsOf(lower, lower.above).get(chain[chain.length - 2]) ?? 0;
    const points = [
      { x: portsOf(upper, upper.below).get(chain[1]) ?? 0, y: top + height },
      ...chain.slice(1, -1).flatMap(({ x, layer }) => [
        { x, y: bands[layer].top },
        { x, y: bands[layer].top + bands[layer].height },
      ]),
      { x: entry, y: bands[lower.layer].top },
    ];
    const band = bands[upper.layer + 1];
    return {
      points: boxes[from] === upper ? points : points.reverse(),
      label: { x: chain[1].x + LABEL_INSET, y: band.top + (band.height - label.height) / 2 },
    };
  };
  const last = bands[bands.length - 1];
  return {
    width: Math.max(...layers.flat().map(({ x, right }) => x + right)) + LAYOUT_MARGIN,
    height: last.top + last.height + LAYOUT_MARGIN,
    boxes: boxes.map(({ x, left, layer }) => ({ x: x - left, y: bands[layer].top })),
    routes: chains.map(routeOf),
  };
}
