import assert from 'node:assert/strict';

import { LONG_NAME, madeRecording } from './support/made_recording.mjs';
import { checkTable, reportOf, tableRows, textOf, textsOf } from './support/screen.mjs';
import { open, pageTest, write } from './support/session.mjs';

const namesIn = async (tab) => (await tableRows(tab)).map(([name]) => name);

export default function () {
  pageTest('the table equals the JSON report under every switch', async (tab) => {
    const made = madeRecording();
    await open(made);
    await tab.click('#functions-tab');
    await checkTable(tab, made);
    await tab.uncheck('#inlined');
    await checkTable(tab, [...made, '--no-inline']);
    await tab.check('#mine');
    await checkTable(tab, [...made, '--no-inline', '--mine']);
    await tab.check('#inlined');
    await checkTable(tab, [...made, '--mine']);
    await tab.uncheck('#mine');
    await tab.selectOption('#event', { label: 'page-faults' });
    await checkTable(tab, [...made, '--event-filter', 'page-faults']);
    await tab.selectOption('#event', { label: 'cpu-clock_samples' });
    await checkTable(tab, [...made, '--weight', 'samples']);
  });

  pageTest('names are readable until the switch makes them full', async (tab) => {
    await open(madeRecording(), '#view=functions&search=push_back');
    assert.match((await namesIn(tab)).join(), /^std::vector<int>::push_back/);
    await tab.check('#full');
    assert.deepEqual(await namesIn(tab), [LONG_NAME]);
  });

  pageTest('a heading sorts by its column, and then the other way', async (tab) => {
    await open(madeRecording(), '#view=functions');
    assert.deepEqual((await namesIn(tab)).slice(0, 3), ['compare', 'malloc', 'solve']);
    await tab.click('th[data-sort=inclusive] button');
    assert.deepEqual((await namesIn(tab)).slice(0, 3), ['main', 'solve', 'parse']);
    await tab.click('th[data-sort=name] button');
    const names = await namesIn(tab);
    assert.deepEqual(names, [...names].sort());
    await tab.keyboard.press('Enter');
    assert.deepEqual(await namesIn(tab), names.reverse());
  });

  pageTest('a function has its callers and callees, each with the calling line', async (tab) => {
    const made = madeRecording();
    await open(made, '#view=functions');
    await tab.click('#function-rows button:text-is("solve")');
    assert.deepEqual(await textsOf(tab, '.totals b'), ['18.00%', '50.00%']);
    assert.deepEqual((await textsOf(tab, '#callers li')).sort(), [
      '18.00% work app.c:161',
      '32.00% main app.c:11',
      '32.00% solve app.c:41',
    ]);
    const pushBack = reportOf(made).functions.find(({ name }) => name.includes('push_back'));
    assert.deepEqual(await textsOf(tab, '#callees li'), [
      '32.00% solve app.c:41',
      '30.00% qsort app.c:42',
      `2.00% ${pushBack.name} app.c:43`,
    ]);
    await tab.click('#callees button:text-is("qsort")');
    assert.equal(await textOf(tab, '#function-rows [aria-current=true] .name'), 'qsort');
    assert.deepEqual(await textsOf(tab, '#callees li'), ['30.00% compare']);
  });

  pageTest('the keys change the view and choose a row', async (tab) => {
    await open(madeRecording());
    await tab.keyboard.press('2');
    await tab.focus('th[data-sort=place] button');
    for (const key of ['Tab', 'ArrowDown', 'Enter']) await tab.keyboard.press(key);
    assert.equal(await textOf(tab, '#details h2'), 'malloc');
    await tab.keyboard.press('Escape');
    assert.equal(await textOf(tab, '#details h2'), 'Where to start');
  });

  pageTest('a long table grows as it is scrolled, to its last function', async (tab) => {
    const lines = Array.from({ length: 150 }, (_, index) => `main;f${index} ${index + 1}\n`);
    const input = [write('many.folded', lines.join(''))];
    await open(input, '#view=functions');
    await tab.waitForFunction(() => {
      document.getElementById('function-count').scrollIntoView();
      return document.getElementById('function-rows').childElementCount === 151;
    });
    await checkTable(tab, input);
  });
}
