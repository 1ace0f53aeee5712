import assert from 'node:assert/strict';

import { madeRecording } from './support/made_recording.mjs';
import {
  doubleClick,
  flamePoint,
  hover,
  nextFrames,
  paintAt,
  paintedLabels,
  press,
  textOf,
  textsOf,
  tooltip,
} from './support/screen.mjs';
import { goInHistory, open, pageTest, write } from './support/session.mjs';

const nameAndCost = (lines) => lines?.slice(0, 2);

// By the made recording's table, the rows are, in samples:
//   all 200
//   main 134                                    | work 66
//   parse 70                 | solve 64         | solve 36 | usleep 30
//   malloc 50 | next_token 20 | solve 64        |          | [blocked] 30
//   page_fault 6 |            | qsort 60 | push_back 4
export default function () {
  pageTest('boxes are as wide as their costs, the widest first', async (tab) => {
    await open(madeRecording());
    assert.match(await textOf(tab, '#flame-guide'), /Each box is a function.*wider/);
    assert.deepEqual(await hover(tab, 0, 0.5), ['all', '100.00% 200 ms']);
    assert.deepEqual(nameAndCost(await hover(tab, 1, 0.66)), ['main', '67.00% 134 ms']);
    assert.deepEqual(nameAndCost(await hover(tab, 1, 0.68)), ['work', '33.00% 66.0 ms']);
    assert.deepEqual((await hover(tab, 3, 0.24)).slice(0, 3), [
      'malloc',
      '25.00% 50.0 ms',
      '22.00% 44.0 ms in its own code',
    ]);
    assert.equal(await hover(tab, 4, 0.1), null);
  });

  pageTest('a click zooms, and Back, Forward and the button undo and redo it', async (tab) => {
    await open(madeRecording());
    const isZoomed = async () => (await hover(tab, 3, 0.8))?.[0] === 'next_token';
    await tab.mouse.click(...(await flamePoint(tab, 2, 0.1)));
    assert.deepEqual(nameAndCost(await hover(tab, 2, 0.99)), ['parse', '35.00% 70.0 ms']);
    assert.equal(await textOf(tab, '#details h2'), 'parse');
    assert.ok(await isZoomed());
    await goInHistory(-1);
    assert.ok(!(await isZoomed()));
    await goInHistory(1);
    assert.ok(await isZoomed());
    await tab.click('#zoom-out');
    assert.ok(!(await isZoomed()));
  });

  pageTest('the inverted graph leads from self costs to their callers', async (tab) => {
    await open(madeRecording());
    await tab.click('#inverted');
    // compare 60, malloc 44, solve 36, [blocked] 30, next_token 20
    assert.deepEqual(nameAndCost(await hover(tab, 1, 0.1)), ['compare', '30.00% 60.0 ms']);
    assert.deepEqual(nameAndCost(await hover(tab, 2, 0.6)), ['work', '18.00% 36.0 ms']);
    await tab.mouse.click(...(await flamePoint(tab, 2, 0.4)));
    assert.deepEqual(nameAndCost(await hover(tab, 1, 0.99)), ['malloc', '22.00% 44.0 ms']);
    assert.deepEqual(nameAndCost(await hover(tab, 3, 0.99)), ['main', '22.00% 44.0 ms']);
  });

  pageTest('a search marks its boxes, and counts a recursive stack once', async (tab) => {
    await open(madeRecording());
    const paints = () => Promise.all([0.1, 0.5].map((at) => paintAt(tab, 2, at, { dy: 2 })));
    const before = await paints();
    await tab.keyboard.type('/SOLV');
    assert.equal(await textOf(tab, '#matched'), '50.00% in 1 function');
    const [parse, solve] = (await paints()).map(([pixel]) => pixel.split(',').map(Number));
    assert.ok(parse[3] < 255 && solve[3] === 255);
    assert.notEqual(solve.join(), before[1][0]);
    for (const [search, said] of [
      ['[blocked]', '15.00% in 1 function'],
      ['/^(parse|malloc|usleep)$/', '50.00% in 3 functions'],
      ['/(/', 'not a valid pattern'],
      ['absent', 'no match'],
    ]) {
      await tab.fill('#search', search);
      assert.equal(await textOf(tab, '#matched'), said);
    }
    await goInHistory(-1);
    assert.equal(await tab.inputValue('#search'), '');
  });

  pageTest('marks differ in outline or texture, and have their words', async (tab) => {
    await open(madeRecording());
    const colours = async (...place) => new Set(await paintAt(tab, ...place)).size;
    const strip = { dy: 2, length: 12 };
    assert.equal(await colours(2, 0.2, strip), 1);
    assert.ok((await colours(4, 0.01, strip)) > 1, 'the kernel is dotted');
    assert.ok((await colours(3, 0.95, strip)) > 1, 'waiting is striped');
    const corner = { dx: 2, dy: 0 };
    assert.deepEqual(await paintAt(tab, 3, 0.25, corner), ['0,0,0,0'], 'inlined is rounded');
    assert.notDeepEqual(await paintAt(tab, 3, 0.35, corner), ['0,0,0,0']);
    assert.match((await hover(tab, 3, 0.3)).at(-1), /inlined$/);
    assert.deepEqual(await textsOf(tab, '#legend li'), [
      'your code',
      'library',
      'kernel',
      'waiting',
      'inlined',
    ]);
  });

  pageTest("a narrow box's label starts with its function's name", async (tab) => {
    const names = {
      'shop::Ledger::post(shop::Refund const&)': 'post',
      'shop::Ledger::post(shop::Order const&)': 'post',
      'generics::chunks::<4>': 'chunks',
      'core::mem::drop::<std::hash::random::DefaultHasher>': 'drop',
      '<std::hash::random::DefaultHasher as core::hash::Hasher>::write': 'write',
      'x3::parse<x3::rule<calc::expr_, double> >(char const*&, calc::State&)': 'parse',
    };
    const lines = Object.keys(names).map((name) => `main;${name} 1\n`);
    await open([write('labels.folded', `${lines.join('')}main;rest 3\n`)], '#view=recording');
    for (const action of [() => press(tab, '1'), () => tab.check('#full')]) {
      const labels = new Set(await paintedLabels(tab, action));
      const own = [...labels].map((label) => label.split('::').at(-1));
      assert.deepEqual(new Set(own), new Set(['all', 'main', 'rest', ...Object.values(names)]));
    }
  });

  pageTest('tooltip, zoom and outline are those of the box under the pointer', async (tab) => {
    const frames = Array.from({ length: 80 }, (_, depth) => `f${depth}`);
    await open([write('tower.folded', `${frames.join(';')} 3\nother 3\n`)]);
    assert.equal((await hover(tab, 5, 0.2))[0], 'f4');
    await tab.mouse.wheel(0, 200);
    await tab.waitForFunction(() => document.getElementById('flame-window').scrollTop === 200);
    await nextFrames(tab);
    assert.equal((await tooltip(tab))[0], 'f14');

    await doubleClick(tab, ...(await flamePoint(tab, 24, 0.2)));
    assert.equal(await textOf(tab, '#details h2'), 'f33');

    // The zoomed box is now in row 3, and the keys move the outline to row 5.
    await press(tab, 'ArrowDown', 'ArrowDown');
    await tab.mouse.click(...(await flamePoint(tab, 4, 0.5)));
    const edges = await Promise.all([4, 5].map((row) => paintAt(tab, row, 0.5)));
    assert.deepEqual(edges.map(([pixel]) => pixel === '29,36,48,255'), [true, false]);
  });

  pageTest('a restored frame has a dashed outline', async (tab) => {
    const functions = ['leaf', 'jumper'].map(
      (name, index) => `<function id="${index + 1}" name="${name}"/>`,
    );
    const xml = `<profile version="1"><sample_type type="samples" unit="count"/>
      ${functions.join('')}
      <location id="1"><line function_id="1"/></location>
      <location id="2" is_restored="true"><line function_id="2"/></location>
      <sample location_ids="1 2" values="5"/></profile>`;
    await open([write('restored.xml', xml)]);
    const edges = [1, 2].map((row) => paintAt(tab, row, 0.5, { length: 12 }));
    const [dashed, plain] = (await Promise.all(edges)).map((edge) => new Set(edge).size);
    assert.ok(dashed > 1 && plain === 1);
    assert.match((await hover(tab, 1, 0.5)).at(-1), /restored$/);
  });

  pageTest('the keys move through the graph, zoom in and zoom out', async (tab) => {
    await open(madeRecording());
    await tab.focus('#inverted');
    await tab.keyboard.press('Tab');
    const visited = [];
    for (const key of ['Down', 'Down', 'Right', 'Right', 'Up', 'Down', 'Left']) {
      await tab.keyboard.press(`Arrow${key}`);
      visited.push((await tooltip(tab))[0]);
    }
    assert.deepEqual(visited, ['main', 'parse', 'solve', 'solve', 'work', 'solve', 'solve']);
    await tab.keyboard.press('Enter');
    assert.deepEqual(nameAndCost(await hover(tab, 2, 0.99)), ['solve', '32.00% 64.0 ms']);
    await tab.keyboard.press('Escape');
    assert.equal((await hover(tab, 2, 0.98))[0], 'usleep');
  });

  pageTest('a stack deeper than the window scrolls to its end, both ways up', async (tab) => {
    const frames = Array.from({ length: 150 }, (_, depth) => `f${depth}`);
    await open([write('deep.folded', `${frames.join(';')} 3\n`)]);
    for (const last of ['f149', 'f0']) {
      await tab.waitForFunction(() => {
        const area = document.getElementById('flame-window');
        area.scrollTop = area.scrollHeight;
        return area.scrollHeight === 151 * 20;
      });
      const { x, y, height } = await tab.locator('#flame-window').boundingBox();
      await tab.mouse.move(x + 50, y + height - 10);
      assert.equal((await tooltip(tab))[0], last);
      await tab.click('#inverted');
    }
  });
}
