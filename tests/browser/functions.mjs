import assert from 'node:assert/strict';

import { scriptOf } from './support/inputs.mjs';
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
      '32.00% solve app.c:41 recursive',
    ]);
    const pushBack = reportOf(made).functions.find(({ name }) => name.includes('push_back'));
    assert.deepEqual(await textsOf(tab, '#callees li'), [
      '32.00% solve app.c:41 recursive',
      '30.00% qsort app.c:42',
      `2.00% ${pushBack.name} app.c:43`,
    ]);
    await tab.click('#callees button:text-is("qsort")');
    assert.equal(await textOf(tab, '#function-rows [aria-current=true] .name'), 'qsort');
    assert.deepEqual(await textsOf(tab, '#callees li'), ['30.00% compare']);
  });

  pageTest("a recursive function's outer callers add up to its cost", async (tab) => {
    const stacks = 'main;eval;call;eval;loop;eval 6\nmain;init;eval 2\nmain 2\n';
    await open([write('recursive.folded', stacks)], '#view=functions');
    await tab.click('#function-rows button:text-is("eval")');
    assert.deepEqual(await textsOf(tab, '.totals .inclusive b'), ['80.00%']);
    assert.deepEqual((await textsOf(tab, '#callers li')).sort(), [
      '20.00% init',
      '60.00% call recursive',
      '60.00% loop recursive',
      '60.00% main',
    ]);
    assert.match(await textOf(tab, '#recursion'), /not tagged “recursive” add up/);
  });

  pageTest("in a build the compiler leads, and Go's runtime is a library", async (tab) => {
    const tool = (path) => [`main@${path}`, `${path.split('/').at(-1)}_work@${path}`];
    await open(
      scriptOf('build.txt', [
        ['cc1plus 1/1', 7, tool('/usr/lib/gcc/x86_64-linux-gnu/12/cc1plus')],
        ['as 2/2', 2, tool('/usr/bin/as')],
        ['ld 3/3', 1, tool('/usr/bin/ld')],
      ]),
    );
    assert.equal((await textsOf(tab, '#spots li'))[0], '70.00% cc1plus_work');
    assert.ok(!(await textsOf(tab, '#legend li')).includes('your code'));

    // The second is what -trimpath gives.
    for (const [name, root] of Object.entries({ 'sdk.txt': '/opt/go/src/', 'trimmed.txt': '' })) {
      const frames = [
        `runtime.main@/srv/app@${root}runtime/proc.go:250`,
        'main.fill@/srv/app@shop/main.go:9',
        `sort.Slice@/srv/app@${root}sort/slice.go:20`,
        `runtime.mallocgc@/srv/app@${root}runtime/malloc.go:900`,
      ];
      await open(scriptOf(name, [['app 1/1', 3, frames]]));
      assert.deepEqual(await textsOf(tab, '#spots li'), ['100.00% main.fill main.go:9']);
    }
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
