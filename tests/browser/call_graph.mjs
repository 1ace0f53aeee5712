import assert from 'node:assert/strict';

import { MANDELBROT, readCallgrind, valgrindRun } from './support/inputs.mjs';
import { GAP, madeRecording } from './support/made_recording.mjs';
import {
  doubleClick,
  dragOverLane,
  focusedText,
  isInSight,
  press,
  reportOf,
  tableRows,
  textOf,
  textsOf,
} from './support/screen.mjs';
import { goInHistory, inlinegrind, open, pageTest, write } from './support/session.mjs';

const numbersIn = (text) => text.match(/\d[\d,]*/g).map((digits) => +digits.replaceAll(',', ''));

/** The boxes by name and the calls by their ends, with the exact costs of their tooltips. */
async function drawnGraph(tab) {
  const [boxes, calls] = await tab.evaluate(() => [
    [...document.querySelectorAll('#graph .box')].map((box) => box.title.split('\n')),
    [...document.querySelectorAll('#graph .call')].map((call) =>
      [...call.querySelectorAll('title, text')].map(({ textContent }) => textContent),
    ),
  ]);
  return {
    boxes: new Map(
      boxes.map(([name, ...costs]) => [name, costs.slice(0, 2).flatMap(numbersIn)]),
    ),
    calls: new Map(
      calls.map(([title, ...label]) => {
        const [ends, cost] = title.split('\n');
        return [ends, { cost: numbersIn(cost).at(-1), label }];
      }),
    ),
  };
}

const labelsOf = async (tab) =>
  [...(await drawnGraph(tab)).calls].map(([ends, { label }]) => [ends, ...label].join(' ')).sort();

async function centreOn(tab, name) {
  await tab.fill('#search', `/^${name}$/`);
  await press(tab, 'Enter', 'Escape');
}

/** Every box and call must be the file's, and every call of the file between two boxes drawn. */
async function checkAgainst(tab, file, { hasCounts }) {
  const expected = readCallgrind(file);
  const { boxes, calls } = await drawnGraph(tab);
  // Valgrind gives two functions this name.
  boxes.delete('(below main)');
  for (const ends of calls.keys()) if (ends.includes('(below main)')) calls.delete(ends);
  assert.ok(boxes.size > 4);
  for (const [name, costs] of boxes) {
    const { inclusive, self } = expected.functions.get(name);
    assert.deepEqual(costs, [inclusive, self], name);
  }
  const between = [...expected.calls.keys()].filter((ends) =>
    ends.split(' → ').every((name) => boxes.has(name)),
  );
  assert.deepEqual([...calls.keys()].sort(), between.sort());
  for (const [ends, { cost, label }] of calls) {
    const [caller, callee] = ends.split(' → ');
    // The file counts a function's calls of itself at each depth.
    if (caller !== callee) assert.equal(cost, expected.calls.get(ends).cost, ends);
    const count = hasCounts && !label.includes('inlined') && `${expected.calls.get(ends).count}×`;
    assert.equal(label.find((line) => line.endsWith('×')) ?? false, count, ends);
  }
  return calls;
}

export default function () {
  pageTest("a perf recording's graph has the figures of its callgrind output", async (tab) => {
    inlinegrind('-o', 'mandelbrot.cg', '--names', 'readable', ...MANDELBROT);
    await open(MANDELBROT, '#view=graph&threshold=0');
    const calls = await checkAgainst(tab, 'mandelbrot.cg', { hasCounts: false });
    assert.ok(calls.get('main → drawMandelbrot').label.includes('inlined'));
    // cabs is restored only where libm is the build that was recorded.
    const restored = [...calls.keys()].some((ends) => ends.endsWith('→ cabs')) ? ['cabs'] : [];
    assert.deepEqual(await textsOf(tab, '#graph .box.restored .name'), restored);
  });

  pageTest("a Valgrind run's graph has the file's costs and counts", async (tab) => {
    const [file] = valgrindRun();
    inlinegrind('-o', 'parcels.cg', file);
    await open([file], '#view=graph&threshold=0');
    await centreOn(tab, 'main');
    assert.ok((await checkAgainst(tab, 'parcels.cg', { hasCounts: true })).has('pack → weigh'));
    await tab.uncheck('#inlined');
    const calls = await checkAgainst(tab, file, { hasCounts: true });
    assert.equal(calls.get('main → pack').label[1], '7×');
    assert.equal(calls.get("stack_up'2 → stack_up'2").label[1], '8×');
  });

  pageTest("a Valgrind page has the file's costs, and only estimates its flames", async (tab) => {
    const [file] = valgrindRun();
    const { messages } = await open([file]);
    const hasEstimate = async () => /estimate/.test(await textOf(tab, '#app'));
    const guide = await textOf(tab, '#flame-guide');
    await press(tab, '2');
    await tab.uncheck('#inlined');
    const rows = await tableRows(tab);
    const { functions, calls } = readCallgrind(file);
    for (const name of ['main', 'pack', 'wrap', 'stack_up', "stack_up'2"]) {
      const [, , [self], , [inclusive]] = rows.find((row) => row[0] === name);
      const expected = functions.get(name);
      assert.deepEqual([self, inclusive], [expected.self, expected.inclusive], name);
    }
    assert.ok(!(await hasEstimate()));
    assert.match(guide, /these are estimates/);
    assert.doesNotMatch(messages, /no stacks/);

    await tab.click('#function-rows button:text-is("wrap")');
    const costsIn = async (selector) =>
      (await tab.$$eval(selector, (all) => all.map(({ title }) => title))).flatMap(numbersIn);
    const costsOf = (...ends) => ends.map((each) => calls.get(each).cost);
    assert.deepEqual(await costsIn('#callers .share'), costsOf('main → wrap', 'pack → wrap'));
    assert.deepEqual(await costsIn('#callees .share'), costsOf('wrap → pack'));
    await press(tab, '3');
    const line = '#source-rows tr:has-text("wrap(depth - 1") .share';
    const [self, inclusive] = await costsIn(line);
    assert.deepEqual([inclusive - self], costsOf('pack → wrap'));
    // The file counts this line at each depth of the recursion.
    const recursive = await costsIn('#source-rows tr:has-text("(height - 1") .inclusive .share');
    assert.ok(recursive[0] >= calls.get("stack_up → stack_up'2").cost);
    assert.ok(recursive[0] <= functions.get('stack_up').inclusive);

    await press(tab, '2');
    await open([file, '--no-inline'], '#view=functions');
    assert.deepEqual(await tableRows(tab), rows);
    await tab.check('#mine');
    assert.ok(await hasEstimate());
  });

  pageTest('on a cycle of arcs, no function costs more than the whole cycle', async (tab) => {
    // One stack, main;a;b;a;b, with 10 in each a and 40 in each b.
    const file = `events: Ir
      fn=main\ncfn=a\ncalls=1 1\n1 100
      fn=a\n1 20\ncfn=b\ncalls=2 1\n1 130
      fn=b\n1 80\ncfn=a\ncalls=1 1\n1 50\n`;
    await open([write('cycle.callgrind', file)], '#view=graph');
    await centreOn(tab, 'a');
    assert.deepEqual(await textsOf(tab, '#graph [aria-current=true]'), ['a ≤100.00% self 20.00%']);
    assert.match(await textOf(tab, '#details'), /in a cycle[^]*upper bounds/);
  });

  pageTest('the graph draws recursion, and follows the selection and the base', async (tab) => {
    const made = madeRecording();
    await open(made, '#view=graph&threshold=5');
    await centreOn(tab, 'solve');
    const late = ['main → solve 32.00%', 'qsort → compare 30.00%', 'solve → qsort 30.00%'];
    const all = [...late, 'solve → solve 32.00%', 'work → solve 18.00%'];
    assert.deepEqual(await labelsOf(tab), all);
    await tab.selectOption('#threshold', '2');
    assert.equal((await labelsOf(tab)).length, all.length + 1);
    await tab.check('#mine');
    assert.ok((await labelsOf(tab)).includes('solve → compare 30.00%'));

    await dragOverLane(tab, 1, 0.5);
    await tab.click('.thread:has-text("101")');
    assert.deepEqual(await labelsOf(tab), ['work → solve 100.00%']);
    const { functions } = reportOf([...made, '--mine', '--time', `${GAP},`, '--only-tid', '101']);
    const costs = functions.map(({ name, inclusive, self }) => [name, [inclusive, self]]);
    assert.deepEqual((await drawnGraph(tab)).boxes, new Map(costs));

    await open([...madeRecording('later.txt', 0, 140), '--base', made[1]], '#view=graph');
    assert.deepEqual(await textsOf(tab, '#graph [aria-current=true]'), [
      'compare +40.00% self +40.00%',
    ]);
    assert.ok((await labelsOf(tab)).includes('qsort → compare +40.00%'));
  });

  pageTest('a click or the keys walk through the graph, in a narrow window too', async (tab) => {
    await open(madeRecording());
    const centre = () => textOf(tab, '#graph [aria-current=true] .name');
    await press(tab, '4');
    assert.equal(await focusedText(tab), 'compare 30.00% self 30.00%');
    await press(tab, 'ArrowUp', 'ArrowUp', 'Enter');
    assert.equal(await centre(), 'solve');
    await press(tab, 'ArrowUp');
    assert.match(await focusedText(tab), /^main/);
    const { x, y } = await tab.locator('#graph .box:has-text("work")').boundingBox();
    await doubleClick(tab, x + 50, y + 20);
    assert.equal(await textOf(tab, '#details h2'), 'work');
    await goInHistory(-1);
    assert.equal(await centre(), 'solve');

    await tab.setViewportSize({ width: 400, height: 800 });
    await tab.waitForFunction(() => document.getElementById('graph').offsetWidth <= 400);
    await tab.click('#graph .box:has-text("main")');
    assert.ok(await isInSight(tab, '#graph [aria-current=true]'));
    const spills = await tab.$$eval('#graph .box', (boxes) =>
      boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.title),
    );
    assert.deepEqual(spills, []);
  });
}
