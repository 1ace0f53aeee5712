import assert from 'node:assert/strict';

import { GAP, madeRecording } from './support/made_recording.mjs';
import { checkTable, dragOverLane, hover, textOf, textsOf } from './support/screen.mjs';
import { open, pageTest, visit } from './support/session.mjs';

/** Whether a layer of each thread's lane is there, early in the run, in its gap, and late. */
const lanesOf = (tab, layer) =>
  tab.$$eval(`.lane .${layer}`, (lanes) => {
    const covers = (lane, from, to) => {
      const { left, width, bottom } = lane.getBoundingClientRect();
      for (let x = left + from * width; x < left + to * width; x += 2) {
        if (document.elementsFromPoint(x, bottom - 1).includes(lane)) return true;
      }
      return false;
    };
    const shown = (lane) => [0.1, 0.45, 0.7].map((at) => (covers(lane, at, at + 0.1) ? '#' : '.'));
    return lanes.map((lane) => shown(lane).join(''));
  });

export default function () {
  pageTest('lanes show when each thread ran or waited, and the chosen function', async (tab) => {
    await open(madeRecording());
    assert.deepEqual(await textsOf(tab, '#lanes li'), [
      'app 100 67.00%',
      'worker 101 18.00%',
      'worker 102 15.00%',
    ]);
    assert.deepEqual(await lanesOf(tab, 'all'), ['#.#', '..#', '#.#']);
    assert.deepEqual(await lanesOf(tab, 'running'), ['#.#', '..#', '...']);
    await tab.click('#spots button:text-is("parse")');
    assert.deepEqual(await lanesOf(tab, 'marked'), ['#..', '...', '...']);
  });

  pageTest('a dragged span and chosen threads narrow every view', async (tab) => {
    const made = madeRecording();
    await open(made, '#view=functions');
    await dragOverLane(tab, 0, 0.5);
    await checkTable(tab, [...made, '--time', `,${GAP}`]);
    await dragOverLane(tab, 0.999, 0.5);
    await checkTable(tab, [...made, '--time', `${GAP},`]);
    await tab.click('.thread:has-text("101")');
    await tab.click('.thread:has-text("102")');
    await checkTable(tab, [...made, '--time', `${GAP},`, '--only-tid', '101,102']);

    // 36 samples in solve, and 20 in usleep.
    assert.equal(await textOf(tab, '#total'), '56.0 ms');
    assert.match((await textsOf(tab, '#spots li'))[0], /^64.29% solve/);
    await tab.keyboard.press('1');
    assert.deepEqual((await hover(tab, 2, 0.9)).slice(0, 2), ['usleep', '35.71% 20.0 ms']);
    await tab.keyboard.press('3');
    assert.deepEqual(await textsOf(tab, '#source-rows .inclusive .share'), [
      '64.29%',
      '64.29%',
      '35.71%',
    ]);

    await tab.keyboard.press('2');
    await tab.click('.chip[data-key=span]');
    await checkTable(tab, [...made, '--only-tid', '101,102']);
    await tab.click('.chip[data-key=threads]');
    assert.equal(await textOf(tab, '#total'), '200 ms');
  });

  pageTest('the keys choose a span and a thread', async (tab) => {
    const made = madeRecording();
    await open(made, '#view=functions');
    await tab.focus('#span-to');
    for (let tenth = 0; tenth < 5; ++tenth) await tab.keyboard.press('PageDown');
    for (const key of ['Tab', 'Space']) await tab.keyboard.press(key);
    await checkTable(tab, [...made, '--time', `,${GAP}`, '--only-tid', '100']);
  });

  pageTest('a selection without samples is shown as empty in every view', async (tab) => {
    await open(madeRecording());
    await dragOverLane(tab, 0.45, 0.55);
    assert.equal(await textOf(tab, '#total'), '0');
    assert.deepEqual(await hover(tab, 0, 0.5), ['all', '0.00% 0']);
    await tab.keyboard.press('2');
    assert.equal(await textOf(tab, '#function-count'), '0 functions');
    await tab.keyboard.press('3');
    assert.equal(await tab.locator('#source-rows tr[data-line]').count(), 0);
  });

  pageTest('the address holds the whole selection', async (tab) => {
    await open(madeRecording());
    await dragOverLane(tab, 0.5, 0.999);
    await tab.click('.thread:has-text("100")');
    await tab.check('#mine');
    await tab.click('#inverted');
    await tab.focus('#flame-window');
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await tab.keyboard.press(key);
    await tab.fill('#search', 'a&b=#%/');
    const state = async () => [
      await hover(tab, 1, 0.99),
      await tab.inputValue('#search'),
      await textOf(tab, 'body'),
    ];
    const before = await state();
    assert.deepEqual(before[0].slice(0, 2), ['compare', '93.75% 60.0 ms']);
    await visit(tab.url());
    assert.deepEqual(await state(), before);
  });

  pageTest('an address that does not fit the page gives the first view', async (tab) => {
    const numbers = 'event=9&zoom=1-99999&fn=-1&line=1e3&span=7-7&threads=0-3';
    await open(madeRecording(), `#view=__proto__&sort=constructor&${numbers}&%`);
    assert.equal(await textOf(tab, '#total'), '200 ms');
    assert.equal((await hover(tab, 1, 0.9))[0], 'work');
  });
}
