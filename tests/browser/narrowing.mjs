import assert from 'node:assert/strict';

import { scriptSample } from './support/inputs.mjs';
import { GAP, madeRecording } from './support/made_recording.mjs';
import {
  checkTable,
  dragOverLane,
  hover,
  nextFrames,
  textOf,
  textsOf,
} from './support/screen.mjs';
import { open, pageTest, visit, write } from './support/session.mjs';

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

/**
 * 600 samples without a gap, in which the function changes every few. With `waits`, a second thread
 * is blocked from before the first sample to after the last, but for a moment in the middle.
 */
function steadyRecording(name, start, interval, waits = false) {
  const records = Array.from({ length: 600 }, (_, index) => {
    const frames = ['main', `phase${Math.floor(index / 7) % 11}`];
    return scriptSample('app 1/1', start + index * interval, Math.round(interval * 1e9), frames);
  });
  const change = (at, way) =>
    `gc 1/2 ${(start + at * interval).toFixed(9)}: PERF_RECORD_SWITCH ${way}\n`;
  if (waits) {
    records.splice(300, 0, change(299.2, 'IN'), change(299.7, 'OUT'));
    records.unshift(change(-9.5, 'OUT'));
    records.push(change(605, 'IN'));
  }
  return write(name, records.join(''));
}

export default function () {
  pageTest("a span's chip has the --time that gives the same figures", async (tab) => {
    // The first has a sample on the edge of each step of the axis.
    const round = steadyRecording('round.txt', 5120.5, 0.001);
    const odd = steadyRecording('odd.txt', 77.123456789, 0.001003217);
    const waiting = steadyRecording('waiting.txt', 9.87654321, 0.001003217, true);
    for (const words of [[round, odd], ['--wall', waiting], ['--time', '+0.1005s,+0.4s', odd]]) {
      await open(['--no-binaries', ...words], '#view=functions');
      const inputs = words[0] === '--time' ? [odd] : words;
      for (const span of [[0, 0.31], [0.42, 0.57], [1, 0.8]]) {
        await dragOverLane(tab, ...span);
        const option = (await textOf(tab, '#span-chip code')).split(' ');
        await checkTable(tab, ['--no-binaries', ...inputs, ...option]);
      }
    }
  });

  pageTest("a filtered page has the recording's axis, and says what was kept", async (tab) => {
    const ticks = async (...words) => {
      await open([...madeRecording(), ...words]);
      await nextFrames(tab);
      return (await textsOf(tab, '#ticks span')).join();
    };
    const whole = await ticks();
    assert.match(whole, /^0,100 ms,.*,900 ms$/);
    assert.equal(await ticks('--only-tid', '101'), whole);
    assert.match(await textOf(tab, '#context'), /kept 18.00% of the recording/);
    assert.deepEqual(await lanesOf(tab, 'all'), ['..#']);
    assert.equal(await ticks('--focus', 'parse'), whole);
    assert.match(await textOf(tab, '#context'), /kept 35.00% of the recording/);
    assert.match(await ticks('--time', '+0.6s,'), /^600 ms,650 ms,/);
    assert.match(await textOf(tab, '#context'), /kept 60.00% of the recording/);
  });

  pageTest("without a time axis, a thread's figure is nearest to its own name", async (tab) => {
    const samples = ['a', 'b', 'c'].map(
      (name) => `<sample location_ids="1" values="1"><label key="thread" str="${name}"/></sample>`,
    );
    const xml = `<profile version="1"><sample_type type="samples" unit="count"/>
      <function id="1" name="f"/><location id="1"><line function_id="1"/></location>
      ${samples.join('')}</profile>`;
    await open([write('timeless.xml', xml)]);
    const [own, figure, next] = await Promise.all(
      [['.name', 0], ['.share', 0], ['.name', 1]].map(([part, index]) =>
        tab.locator(`#lanes ${part}`).nth(index).boundingBox(),
      ),
    );
    assert.ok(figure.x - own.x - own.width < next.x - figure.x - figure.width);
  });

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
    await dragOverLane(tab, 1, 0.5);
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
    await tab.click('#span-chip button');
    await checkTable(tab, [...made, '--only-tid', '101,102']);
    await tab.click('#threads-chip button');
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
