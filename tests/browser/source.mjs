import assert from 'node:assert/strict';

import { MANDELBROT } from './support/inputs.mjs';
import { madeRecording, SOURCE } from './support/made_recording.mjs';
import { checkTable, dragOverLane, textOf, textsOf } from './support/screen.mjs';
import { open, pageTest, write } from './support/session.mjs';

/** Self, inclusive, number and text of each line that has a cost. */
const costlyLines = (tab) =>
  tab.$$eval('#source-rows tr[data-line]', (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );

const listed = (costs) =>
  costs.map(([number, self, inclusive]) => [
    self ? `${self.toFixed(2)}%` : '',
    `${inclusive.toFixed(2)}%`,
    String(number),
    SOURCE.get(number).replace('\t', ' '.repeat(8)),
  ]);

/** Line, self and inclusive percentage. */
const LINE_COSTS = [
  [10, 0, 35],
  [11, 0, 32],
  [21, 0, 10],
  [22, 0, 25],
  [31, 10, 10],
  [41, 0, 32],
  [42, 0, 30],
  [43, 18, 20],
  [51, 30, 30],
  [161, 0, 18],
  [162, 0, 15],
];

export default function () {
  pageTest('the first view leads to the costliest lines, and to a wait', async (tab) => {
    await open(madeRecording());
    assert.deepEqual((await textsOf(tab, '#spots li')).slice(0, 4), [
      '30.00% compare app.c:51 return *a - *b;',
      '25.00% parse app.c:22 tree = malloc(size); // the slow one',
      '20.00% solve app.c:43 sum += weigh("a<b>");',
      '15.00% work app.c:162 waiting usleep(2000);',
    ]);
    await tab.click('#spots button:text-is("app.c:162")');
    const chosen = tab.locator('#source-rows [aria-current=true]');
    assert.match(await chosen.innerText(), /162\s+usleep\(2000\);/);
    const { y, height } = await chosen.boundingBox();
    assert.ok(y + height <= tab.viewportSize().height);
    assert.equal(await textOf(tab, '#details h2'), 'work');
  });

  pageTest('lines have self and inclusive costs, which follow the selection', async (tab) => {
    await open(madeRecording());
    await tab.click('#source-tab');
    assert.deepEqual(await costlyLines(tab), listed(LINE_COSTS));
    await tab.click('#source-rows button:text-is("22")');
    assert.equal(await textOf(tab, '#details h2'), 'parse');

    const far = tab.getByText(SOURCE.get(90));
    assert.equal(await far.count(), 0);
    while (await tab.locator('.fold').count()) await tab.click('.fold button');
    assert.equal(await far.count(), 1);
    const numbers = (await textsOf(tab, '#source-rows .number')).map(Number);
    assert.deepEqual(numbers, [...Array(171).keys()].slice(1));

    await tab.check('#mine');
    const selfOfMine = new Map([
      [22, 25],
      [43, 20],
    ]);
    const mine = LINE_COSTS.map(([line, self, all]) => [line, selfOfMine.get(line) ?? self, all]);
    assert.deepEqual(await costlyLines(tab), listed(mine));
  });

  pageTest('the user is told of embedded source, and can leave it out', async (tab) => {
    const { messages } = await open(madeRecording(), '#view=recording');
    assert.match(messages, /source text from \/\S*\/app\.c; --no-source/);
    assert.match(await textOf(tab, '#embedded'), /\/app\.c$/);

    const without = await open([...madeRecording(), '--no-source'], '#view=source');
    assert.doesNotMatch(without.messages, /source text/);
    const bare = listed(LINE_COSTS).map((cells) => [...cells.slice(0, 3), '']);
    assert.deepEqual(await costlyLines(tab), bare);
    assert.match(await textOf(tab, '#source-guide'), /does not hold this file's text/);
  });

  pageTest('where no lines are listed, a sentence says why', async (tab) => {
    await open(madeRecording(), '#view=source&search=malloc');
    const check = async (sentence) => {
      assert.match(await textOf(tab, '#source-guide'), sentence);
      assert.deepEqual(await costlyLines(tab), []);
    };
    await dragOverLane(tab, 0.45, 0.55);
    await check(/^Nothing has a cost in this selection/);
    await tab.click('#span-chip button');
    await tab.click('#next-match');
    await check(/^No source lines are known for malloc.*libmade.so/);
    await tab.check('#mine');
    await check(/^“Only my code” hides malloc/);
  });

  pageTest('a file too short for its costs is said to have changed', async (tab) => {
    const input = madeRecording('changed.txt');
    write('app.c', 'int x;\n'.repeat(30));
    await open(input, '#view=source');
    assert.match(await textOf(tab, '#source-guide'), /has changed, and is too short/);
    const bare = listed(LINE_COSTS).map((cells) => [...cells.slice(0, 3), '']);
    assert.deepEqual(await costlyLines(tab), bare);
  });

  pageTest('a real recording has its inlined functions and its files', async (tab) => {
    await open(MANDELBROT, '#view=functions');
    await checkTable(tab, MANDELBROT);
    await tab.click('#source-tab');
    const header = await tab.locator('option', { hasText: /^complex / }).getAttribute('value');
    assert.match(await textOf(tab, '#source-rows [aria-current=true]'), /abs\(/);
    await tab.selectOption('#source-file', header);
    assert.match(await textOf(tab, '#source-path'), /\/complex$/);
  });
}
