import assert from 'node:assert/strict';

import { madeRecording } from './support/made_recording.mjs';
import { textOf } from './support/screen.mjs';
import { open, pageTest, write } from './support/session.mjs';

/** The heap has 1 MiB after 10 ms, 3 MiB after 30 ms, and 1 MiB again from 40 ms to 100 ms. */
const heaptrack = () =>
  write(
    'run.heaptrack',
    'v 10400 3\nX ./app\nI 1000 1000\ns 4 /app\ns 4 keep\ns 5 swell\ni 10 1 2\ni 20 1 3\n' +
      't 1 0\nt 2 0\na 100000 1\na 200000 2\n+ 0\nc a\nc 14\n+ 1\nc 1e\n- 1\nc 28\nc 64\nR 1\n' +
      '# strings: 3\n',
  );

const massif = () =>
  write(
    '<b>massif',
    'desc: (none)\ncmd: ./app\ntime_unit: i\nsnapshot=0\ntime=500\nmem_heap_B=2048\n' +
      'heap_tree=peak\nn1: 2048 (heap allocation functions)\n n0: 2048 0x10: keep (app.c:3)\n' +
      'snapshot=1\ntime=2000\nmem_heap_B=100\nheap_tree=empty\n',
  );

export default function () {
  pageTest("the heap's size is drawn over time, with its peak", async (tab) => {
    await open([heaptrack()]);
    assert.equal(
      await textOf(tab, '#heap-summary'),
      'The whole heap peaks at 3.00 MiB after 30.0 ms, and ends at 1.00 MiB',
    );
    const plot = await tab.locator('#heap-plot').boundingBox();
    const peak = await tab.locator('#heap-plot .peak').boundingBox();
    assert.ok(Math.abs(peak.x + peak.width / 2 - (plot.x + 0.3 * plot.width)) < 2);
    const shapeAt = (across, up) =>
      tab.evaluate(
        ([x, y]) => document.elementFromPoint(x, y).tagName,
        [plot.x + across * plot.width, plot.y + (1 - up) * plot.height],
      );
    assert.equal(await shapeAt(0.3, 0.7), 'polygon');
    assert.equal(await shapeAt(0.7, 0.2), 'polygon');
    assert.equal(await shapeAt(0.7, 0.5), 'svg');
    await tab.mouse.move(plot.x + 0.42 * plot.width, plot.y + 5);
    assert.equal(await textOf(tab, '#heap-reading'), '1.00 MiB after 40.0 ms');
  });

  pageTest('each input has its own curve, and a profile of time has none', async (tab) => {
    await open([heaptrack(), massif()]);
    await tab.selectOption('#heap select', { label: '<b>massif' });
    assert.match(await textOf(tab, '#heap-summary'), /2.00 KiB after 500 instructions.* 100 B$/);
    await open(madeRecording());
    assert.equal(await tab.locator('#heap').count(), 0);
  });
}
