import assert from 'node:assert/strict';

import { MANDELBROT, valgrindRun } from './support/inputs.mjs';
import { dragOverLane, press, textOf, textsOf } from './support/screen.mjs';
import { inlinegrind, open, pageTest } from './support/session.mjs';

/** Each row's self cost, callees' cost, address, text and inlined functions. */
function annotated(name, words) {
  const { stdout } = inlinegrind('-q', '-f', 'annotate', '--function', `^${name}$`, ...words);
  const rows = [];
  let chain = '';
  for (const line of stdout.split('\n').filter((each) => /^[ \d,]{29} +0x/.test(each))) {
    const [, address, text, given] = /0x(\w+) {2}(.*?)(?: +taken \S+)?(?: +\[(.*)\])?$/.exec(line);
    chain = given ?? chain;
    const costs = [0, 15].map((at) => Number(line.slice(at, at + 14).replaceAll(',', '')));
    rows.push([...costs, address, text, chain]);
  }
  assert.ok(rows.length > 10);
  return rows;
}

/** The same of the page, which has only the rows in sight. */
const listedRows = (tab) =>
  tab.evaluate(async () => {
    const area = document.getElementById('machine-window');
    const rows = new Map();
    for (let top = 0; top < area.scrollHeight; top += area.clientHeight) {
      area.scrollTop = top;
      for (let frame = 0; frame < 2; ++frame) await new Promise(requestAnimationFrame);
      for (const row of area.querySelectorAll('[role=option]')) {
        const cost = (kind) => +(row.querySelector(`.${kind} *`)?.title.replace(/\D/g, '') ?? 0);
        const [address, text] = row.querySelectorAll('.address, .assembly');
        const cells = [address.textContent, text.textContent, row.querySelector('.chain').title];
        rows.set(row.id, [cost('self'), cost('inCallees'), ...cells]);
      }
    }
    return [...rows.values()];
  });

const cursorOf = async (tab) => (await textsOf(tab, '#machine-rows [aria-selected=true]'))[0];

export default function () {
  pageTest('the machine code equals -f annotate, for all of the time and a span', async (tab) => {
    await open(MANDELBROT, '#view=source');
    assert.match(await textOf(tab, '#machine-flags'), /^GNU C\+\+.* -O2/);
    assert.deepEqual(await listedRows(tab), annotated('main', MANDELBROT));
    await dragOverLane(tab, 0.3, 0.6);
    await tab.uncheck('#inlined');
    const span = (await textOf(tab, '#span-chip code')).split(' ');
    assert.deepEqual(await listedRows(tab), annotated('main', [...MANDELBROT, ...span]));

    await open(valgrindRun(), '#view=source&search=/^pack$/');
    await tab.click('#next-match');
    assert.deepEqual(await listedRows(tab), annotated('pack', valgrindRun()));
    assert.match(await textOf(tab, '#machine-rows'), /taken [\d,]+ of [\d,]+/);
    await tab.click('#source-rows tr:has-text("wrap(depth - 1")');
    assert.match(await cursorOf(tab), /(call|jmp) .*<wrap>/);
  });

  pageTest('a line marks its instructions, and an instruction its line', async (tab) => {
    await open(MANDELBROT, '#view=source');
    await tab.click('#source-rows tr:has-text("std::putchar(steps")');
    // The line's own four instructions, and the two of putchar, which is inlined there.
    const marked = await textsOf(tab, '#machine-rows .marked .address');
    assert.deepEqual(marked, ['1105', '1107', '110a', '110e', '1112', '111c']);
    const chosenLine = () => textOf(tab, '#source-rows [aria-current=true]');
    await tab.click('#machine-rows [role=option]:has-text("1119")');
    assert.match(await chosenLine(), /\+\+column/);
    await press(tab, 'ArrowDown');
    assert.match(await chosenLine(), /std::putchar/);
    const frames = await textOf(tab, '#machine-frames');
    assert.match(frames, /drawMandelbrot mandelbrot.cpp:23\s*putchar/);

    await press(tab, 'ArrowDown', 'ArrowDown');
    assert.match(await cursorOf(tab), /1124 je 11b0/);
    assert.equal(await tab.locator('#machine-rows path.chosen').count(), 1);
    await press(tab, 'Enter');
    assert.match(await cursorOf(tab), /^11b0 /);
    await press(tab, 'n');
    assert.match(await cursorOf(tab), /call .*<cabs/);
  });

  pageTest('the user is told of the machine code, and can leave it out', async (tab) => {
    const { messages } = await open(MANDELBROT, '#view=source');
    assert.match(messages, /machine code from .*mandelbrot; --no-source/);
    await tab.uncheck('#machine');
    assert.ok(!(await tab.isVisible('#machine-pane')));
    await open([...MANDELBROT, '--no-source'], '#view=source');
    assert.ok(!(await tab.isVisible('#machine-pane')) && (await tab.isDisabled('#machine')));
  });
}
