// Getting to a function: by the search, the address, the side panel and the keys.
import assert from 'node:assert/strict';

import { scriptOf } from './support/inputs.mjs';
import {
  focusedText,
  isInSight,
  paintedLabels,
  press,
  textOf,
  textsOf,
} from './support/screen.mjs';
import { open, pageTest, visit, write } from './support/session.mjs';

/** It has 200 callees, a function 100 calls deep, and one too thin to draw. */
function crowd() {
  const chain = Array.from({ length: 100 }, (_, depth) => `step${depth}`).join(';');
  const lines = [
    ...Array.from({ length: 200 }, (_, index) => `main;hub;leaf${index} ${100 + index}`),
    `main;${chain};py_dict_resize 30000`,
    'main;other;PyDict_New 900',
    'main;other;std::map<int, long>::lower_bound(int const&) 800',
    'main;other;sliver 1',
  ];
  return [write('crowd.folded', `${lines.join('\n')}\n`)];
}

export default function () {
  pageTest('the search takes shown labels, flags and blanks, and Enter goes on', async (tab) => {
    await open(crowd());
    for (const [search, count] of [
      ['std::map::lower_bound', '1 function'],
      ['/dict/i', '2 functions'],
      ['dict ', '2 functions'],
    ]) {
      await tab.fill('#search', search);
      assert.ok((await textOf(tab, '#matched')).endsWith(` in ${count}`), search);
    }
    const visited = [];
    for (const key of ['Enter', 'Enter', 'Shift+Enter']) {
      const labels = await paintedLabels(tab, () => press(tab, key));
      const name = await textOf(tab, '#details h2');
      visited.push(labels.includes(name) && name);
    }
    assert.deepEqual(visited, ['py_dict_resize', 'PyDict_New', 'py_dict_resize']);
  });

  pageTest('a chosen function comes into sight with its figures, in any window', async (tab) => {
    await open(crowd(), '#view=functions&search=sliver');
    await tab.click('#function-rows button');
    const address = tab.url().replace('search=sliver&', '');
    await visit(address);
    assert.ok(await isInSight(tab, '#function-rows [aria-current=true]'));
    assert.ok((await paintedLabels(tab, () => press(tab, '1'))).includes('sliver'));

    for (const size of [
      { width: 800, height: 600 },
      { width: 400, height: 700 },
    ]) {
      await tab.setViewportSize(size);
      await visit(address);
      assert.ok(await isInSight(tab, '#function-rows [aria-current=true]'));
      assert.ok(await isInSight(tab, '#chosen'));
      assert.deepEqual(await textsOf(tab, '#chosen'), ['sliver self 0.00% inclusive 0.00%']);
      await tab.click('#chosen');
      const labels = await paintedLabels(tab, async () => {
        await tab.click('#callers button');
        assert.ok(await isInSight(tab, '#details .totals'));
        await press(tab, '1');
      });
      assert.ok(labels.includes('other'));
    }
  });

  pageTest('a key leads from a row to its caller, and on, with the focus in sight', async (tab) => {
    await open(crowd());
    await press(tab, '2', 'ArrowDown', 'ArrowDown', 'ArrowDown');
    assert.equal(await focusedText(tab), 'leaf199');
    await press(tab, 'u');
    assert.equal(await focusedText(tab), 'hub');
    await press(tab, 'Enter');
    assert.equal(await focusedText(tab), 'main');
    // The list of callers ends in a hidden button.
    await press(tab, 'ArrowDown');
    assert.equal(await focusedText(tab), 'leaf199');
    await press(tab, 'u', 'Enter');
    assert.match(await focusedText(tab), /^main/);
    await press(tab, 'd', 'Enter', '2');
    assert.equal(await focusedText(tab), 'hub');
    await press(tab, 'Tab');
    assert.equal(await focusedText(tab), '×');
  });

  pageTest('inputs, files, threads and functions of one name are told apart', async (tab) => {
    const frames = (part) => ['main@/app@/src/main.c:1', `init@/app@/src/${part}/util.c:5`];
    const inputs = ['one', 'two'].map((run, index) => {
      const stacks = ['net', 'disk'].map((part, at) => {
        return [`pool 7/${7 + at}`, 4 - 2 * index - at, frames(part)];
      });
      return scriptOf(`${run}/perf.txt`, stacks)[1];
    });
    await tab.setViewportSize({ width: 700, height: 800 });
    await open(['--no-binaries', ...inputs], '#view=source');
    assert.equal(await textOf(tab, '#title'), 'one/perf.txt, two/perf.txt');
    assert.deepEqual(await textsOf(tab, '.thread'), [
      'pool 7 one/perf.txt',
      'pool 8 one/perf.txt',
      'pool 7 two/perf.txt',
      'pool 8 two/perf.txt',
    ]);
    assert.deepEqual(await tab.locator('#source-file option').allTextContents(), [
      'main.c (100.00%)',
      'net/util.c (60.00%)',
      'disk/util.c (40.00%)',
    ]);
    await tab.click('.thread:has-text("8 two")');
    assert.match(await textOf(tab, '#threads-chip'), /pool 8 two/);
    await press(tab, 'Escape', '2');
    const rows = await textsOf(tab, '#function-rows .named');
    assert.equal(new Set(rows).size, rows.length, rows.join());
  });

  pageTest('a very tall window has the whole table', async (tab) => {
    await tab.setViewportSize({ width: 900, height: 3700 });
    await open(crowd(), '#view=functions');
    await tab.waitForFunction(() => {
      const { top } = document.getElementById('function-count').getBoundingClientRect();
      return top > innerHeight;
    });
  });
}
