// The script's algorithms on their own, on seeded random input. These need no browser.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { findCycles } from '../../formats/html/script/model/arcs.mjs';
import { layOutGraph } from '../../formats/html/script/model/graph_layout.mjs';
import { normalTail } from '../../formats/html/script/model/noise.mjs';

/** Gives whole numbers below a limit. */
function randomFrom(seed) {
  return (limit) => (seed = (seed * 48_271 + 11) % 2_147_483_647) % limit;
}

function randomEdges(below, count, edges) {
  const keys = new Set(Array.from({ length: edges }, () => below(count * count)));
  return [...keys].map((key) => [Math.floor(key / count), key % count]);
}

const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export default function () {
  it('no box or label of a layout overlaps another, and no link crosses one', () => {
    for (let seed = 1; seed <= 60; ++seed) {
      const below = randomFrom(seed);
      const sizes = Array.from({ length: 1 + below(14) }, () => {
        return { width: 100 + 2 * below(60), height: 42 };
      });
      const links = randomEdges(below, sizes.length, below(25)).map(([from, to]) => {
        const label = { width: 30 + below(40), height: 13 * (1 + below(3)) };
        return { from, to, label, strength: below(11) / 10 };
      });
      const { width, height, boxes, routes } = layOutGraph(sizes, links);
      const shapes = [
        ...boxes.map((corner, box) => ({ ...corner, ...sizes[box] })),
        ...routes.map(({ label }, link) => ({ ...label, ...links[link].label })),
      ];
      shapes.forEach((shape, index) => {
        assert.ok(shape.x >= 0 && shape.x + shape.width <= width, `seed ${seed}`);
        assert.ok(shape.y >= 0 && shape.y + shape.height <= height, `seed ${seed}`);
        assert.ok(!shapes.slice(0, index).some((other) => overlap(shape, other)), `seed ${seed}`);
      });
      routes.forEach(({ points }, link) => {
        const ends = [links[link].from, links[link].to].map((box) => shapes[box]);
        [points[0], points.at(-1)].forEach(({ x, y }, end) => {
          const around = { x: x - 1, y: y - 1, width: 2, height: 2 };
          assert.ok(overlap(ends[end], around), `seed ${seed}`);
        });
        // A bend stays within the rectangle of its two ends.
        points.slice(1).forEach((to, at) => {
          const from = points[at];
          const swept = {
            x: Math.min(from.x, to.x),
            y: Math.min(from.y, to.y),
            width: Math.abs(from.x - to.x),
            height: Math.abs(from.y - to.y),
          };
          assert.ok(!shapes.some((shape) => overlap(shape, swept)), `seed ${seed}`);
        });
      });
    }
  });

  it('two functions share a cycle if each reaches the other', () => {
    for (let seed = 1; seed <= 100; ++seed) {
      const below = randomFrom(seed);
      const count = 1 + below(12);
      const edges = randomEdges(below, count, below(20));
      const reached = Array.from({ length: count }, (_, start) => {
        const found = new Set(edges.filter(([from]) => from === start).map(([, to]) => to));
        for (const at of found) for (const [from, to] of edges) if (from === at) found.add(to);
        return found;
      });
      const cycles = findCycles(count, edges);
      for (const a of reached.keys()) {
        for (const b of reached.keys()) {
          const share = cycles[a] >= 0 && cycles[a] === cycles[b];
          assert.equal(share, reached[a].has(b) && reached[b].has(a), `seed ${seed}`);
        }
      }
    }
  });

  it("the normal distribution's tail is that of the tables", () => {
    const table = { 1: 0.158655254, 2.9: 1.8658133e-3, 3.1: 9.6760321e-4, 6: 9.8658765e-10 };
    for (const [deviations, chance] of Object.entries(table)) {
      assert.ok(Math.abs(normalTail(Number(deviations)) / chance - 1) < 1e-6, deviations);
    }
  });
}
