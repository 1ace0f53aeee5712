import assert from 'node:assert/strict';

import { madeRecording } from './support/made_recording.mjs';
import { checkTable, hover, paintAt, textOf, textsOf } from './support/screen.mjs';
import { open, pageTest } from './support/session.mjs';

/** next_token vanishes from 20 samples, and compare grows from 60 to 140. */
const compared = () => [...madeRecording('later.txt', 0, 140), '--base', madeRecording()[1]];

export default function () {
  pageTest('the differential graph shows what grew, and what vanished', async (tab) => {
    await open(compared());
    assert.match(await textOf(tab, '#summary'), /200 ms → 260 ms\s+\(\+30.00%\)/);
    // Of 460 samples in both runs, main's solve has the first 208 and parse the next 120.
    const [solve, token, work] = [
      [2, 100 / 460],
      [3, 318 / 460],
      [1, 400 / 460],
    ];
    assert.deepEqual((await hover(tab, ...solve)).slice(0, 2), [
      'solve',
      '+40.00% 64.0 ms → 144 ms',
    ]);
    assert.deepEqual((await hover(tab, ...token)).slice(0, 2), [
      'next_token',
      '-10.00% 20.0 ms → 0',
    ]);
    const tint = async (place) => {
      const [red, , blue] = (await paintAt(tab, ...place, { dy: 1 }))[0].split(',');
      return Math.abs(red - blue) < 20 ? 'grey' : red - blue > 0 ? 'red' : 'blue';
    };
    assert.deepEqual(await Promise.all([solve, token, work].map(tint)), ['red', 'blue', 'grey']);
    assert.deepEqual(await textsOf(tab, '#spots .share'), ['+40.00%', '-10.00%']);
  });

  pageTest('the differential table equals the JSON report', async (tab) => {
    await open(compared(), '#view=functions');
    await checkTable(tab, compared());
    await tab.click('#function-rows button:text-is("solve")');
    assert.deepEqual(await textsOf(tab, '#callees li:has-text("qsort")'), [
      '+40.00% qsort app.c:42',
    ]);
    await tab.click('.thread:has-text("app")');
    await checkTable(tab, [...compared(), '--only-comm', 'app']);
    await tab.keyboard.press('3');
    assert.match(await textOf(tab, '#source-guide'), /later run/);
    // 140 of the 194 samples that this thread has in the later run.
    assert.match(await textOf(tab, '#source-rows tr:has-text("*a - *b")'), /^72.16%/);
  });
}
