import assert from 'node:assert/strict';

import { scriptOf } from './support/inputs.mjs';
import { madeRecording } from './support/made_recording.mjs';
import { checkTable, hover, paintAt, reportOf, textOf, textsOf } from './support/screen.mjs';
import { open, pageTest, write } from './support/session.mjs';

/** next_token vanishes from 20 samples, and compare grows from 60 to 140. */
const compared = () => [...madeRecording('later.txt', 0, 140), '--base', madeRecording()[1]];

/** `steady` differs only by chance, and `added` has a thread of its own. */
const runOf = (name, steady, grown, added = 0) =>
  scriptOf(name, [
    ['app 1/1', steady, ['main', 'steady']],
    ['app 1/1', grown, ['main', 'grown']],
    ['helper 1/2', added, ['added']],
  ])[1];

export default function () {
  pageTest('a comparison gives its base, runs, scaling, noise and what is new', async (tab) => {
    const bases = [runOf('a.txt', 100, 50), runOf('b.txt', 112, 52), runOf('c.txt', 91, 48)];
    const later = [runOf('d.txt', 108, 150, 40), runOf('e.txt', 104, 148, 44)];
    const words = ['--no-binaries', ...later, ...bases.flatMap((base) => ['--base', base])];
    await open(words, '#view=functions');
    const context = await textOf(tab, '#context');
    assert.match(context, /The base is the mean of 3 runs \(a.txt, b.txt, c.txt\)/);
    assert.ok(context.includes(reportOf(words).summary), context);
    await checkTable(tab, words);
    const rowOf = async (name) => (await textsOf(tab, `#function-rows tr:has-text("${name}")`))[0];
    assert.match(await rowOf('steady'), /^\+3.31%~/);
    assert.match(await rowOf('grown'), /^\+65.56%[^~]*$/);
    assert.match(await rowOf('added'), / added new\b/);
    await tab.click('.thread:has-text("helper")');
    assert.match(await textOf(tab, '#summary'), /\(new\)/);
    assert.doesNotMatch(await rowOf('added'), /%/);

    const scaled = ['--no-binaries', '--normalize', later[0], '--base', bases[0]];
    await open(scaled, '#view=functions');
    assert.equal(await textOf(tab, '#total'), '298 ms');
    assert.match(await textOf(tab, '#context'), /a.txt, scaled by 1.99 to the same total/);
    await checkTable(tab, scaled);
  });

  pageTest('negative costs are shares of all costs without their signs', async (tab) => {
    const entries = [55, -45].map((value, index) => {
      const id = index + 1;
      return `<function id="${id}" name="loop${id}" filename="loops.c"/>
        <location id="${id}"><line function_id="${id}" line="${id}"/></location>
        <sample location_ids="${id}" values="${value}"><label key="thread" str="t${id}"/></sample>`;
    });
    const xml = `<profile version="1"><sample_type type="samples" unit="count"/>
      ${entries.join('')}</profile>`;
    await open([write('negative.xml', xml)], '#view=source');
    for (const where of ['#lanes', '#source-rows .self', '#spots']) {
      assert.deepEqual(await textsOf(tab, `${where} .share`), ['55.00%', '-45.00%'], where);
    }
    assert.doesNotMatch(await textOf(tab, '#spots'), /waiting/);
  });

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
