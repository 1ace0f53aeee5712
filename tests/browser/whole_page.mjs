import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { pathToFileURL } from 'node:url';

import { madeRecording } from './support/made_recording.mjs';
import { checkTable, hover, paintAt, tableRows, textOf, textsOf } from './support/screen.mjs';
import {
  inlinegrind,
  isFirefox,
  open,
  pageTest,
  pathOf,
  takeFaults,
  write,
} from './support/session.mjs';

const VIEWS = ['flame', 'functions', 'source', 'graph', 'recording'];

const HOSTILE = [
  '</script><script>alert(1)</script>',
  '<img src=x onerror=alert(2)>',
  '<!--<script>',
  '"\'&amp;\\u0041',
  '{data}{script}',
  '__proto__',
  'größe🔥',
  'x'.repeat(3000),
];

const inXml = (text) => text.replace(/[<>&"]/g, (letter) => `&#${letter.charCodeAt(0)};`);

export default function () {
  pageTest('hostile names, threads, paths and source stay text', async (tab) => {
    const markup = HOSTILE[1];
    const names = [...HOSTILE, 'turned\u202e'];
    const file = pathOf(write(`${markup}.c`, `${names.join('\n')}\n`));
    const entries = names.map((name, index) => {
      const id = index + 1;
      return `<function id="${id}" name="${inXml(name)}" filename="${inXml(file)}"/>
        <location id="${id}"><line function_id="${id}" line="${id}"/></location>
        <sample location_ids="${id}" values="${20 - id}">
        <label key="thread" str="${inXml(name)}"/></sample>`;
    });
    const xml = `<profile version="1"><sample_type type="${inXml(markup)}" unit="count"/>
      ${entries.join('\n')}</profile>`;
    await open(['--names', 'full', write(`${markup}.xml`, xml)]);

    const shown = [...HOSTILE, 'turned\\xe2\\x80\\xae'];
    assert.equal(await tab.title(), `${markup}.xml – inlinegrind`);
    assert.equal((await hover(tab, 1, 0.01))[0], HOSTILE[0]);
    assert.deepEqual(await tab.locator('.thread .name').allTextContents(), shown);
    await tab.click('#functions-tab');
    assert.deepEqual(
      (await tableRows(tab)).map(([name]) => name),
      shown,
    );
    await tab.click('#source-tab');
    const lines = await tab.locator('td.code').allTextContents();
    assert.deepEqual(lines.slice(0, HOSTILE.length - 1), HOSTILE.slice(0, -1));
    await tab.click('#graph-tab');
    assert.equal((await tab.getAttribute('#graph .box', 'title')).split('\n')[0], HOSTILE[0]);
    await tab.click('#recording-tab');
    assert.equal(await textOf(tab, '#embedded'), file);
    assert.equal(await tab.locator('img').count(), 0);
    assert.equal(await tab.locator('script').count(), 2);
  });

  pageTest('the policy forbids requests and other scripts', async (tab) => {
    let requests = 0;
    const server = createServer((_, response) => response.end(String(++requests)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      await open(madeRecording());
      const outcomes = await tab.evaluate(async (address) => {
        const image = Object.assign(new Image(), { src: address });
        const script = document.createElement('script');
        document.body.append(Object.assign(script, { text: 'document.title = "ran"' }));
        const tries = await Promise.allSettled([fetch(address), image.decode()]);
        return [...tries.map(({ status }) => status), document.title === 'ran'];
      }, `http://127.0.0.1:${server.address().port}/`);
      assert.deepEqual(outcomes, ['rejected', 'rejected', false]);
      assert.equal(requests, 0);
      await tab.goto('about:blank');
      const reports = takeFaults().join();
      // Firefox does not pass its own messages on.
      if (!isFirefox()) assert.match(reports, /Content Security Policy/);
    } finally {
      server.close();
    }
  });

  pageTest('the page tells what was recorded and lost, even under --quiet', async (tab) => {
    const made = madeRecording('damaged.txt');
    write(
      made[1],
      `${readFileSync(pathOf(made[1]))}app 100/100 101.0: 5000000 cpu-clock:\n` +
        '\t10 [unknown] (/usr/lib/libgone.so)\n\nnot a line of perf script\n',
    );
    const { stderr } = inlinegrind('-o', '/dev/null', ...made);
    const warnings = [...stderr.matchAll(/warning: (.*)/g)].map(([, text]) => text);
    assert.notEqual(warnings.length, 0);
    await open(['--quiet', ...made]);
    await tab.click('#caveats');
    const told = await textOf(tab, '#messages');
    for (const warning of warnings) assert.ok(told.includes(`Warning: ${warning}`), warning);
    assert.match(await textOf(tab, '#facts'), /damaged.txt[^]*205,000,000 nanoseconds/);
  });

  pageTest('the page tells when and where a mean of runs was recorded', async (tab) => {
    const header = `# ========
# captured on    : Mon May  6 07:08:09 2024
# os release : 6.1.0-made
# perf version : 6.1.7
# nrcpus online : 12
# cpudesc : Made CPU
# ========
`;
    const runs = [1, 3].map((count) => {
      const sample = 'app 1/1 5.0: 1000000 cpu-clock:\n\t10 main (/app)\n\n';
      return write(`run${count}.txt`, header + sample.repeat(count));
    });
    await open(['--no-binaries', '--runs', ...runs], '#view=recording');
    assert.deepEqual(await textsOf(tab, '#summary'), ['2.00 ms cpu-clock, the mean of 2 runs']);
    const facts = 'Date 2024-05-06 07:08:09 Processor Made CPU Cores 12 Kernel 6.1.0-made';
    const [told] = await textsOf(tab, '#facts');
    assert.ok(told.includes(`${facts} Recorder perf 6.1.7`), told);
  });

  pageTest('a very large profile is pruned, keeps its totals and says so', async (tab) => {
    const tower = Array.from({ length: 1000 }, (_, depth) => 'ab'[depth % 2]).join(';');
    const lines = Array.from({ length: 23 * 23 }, (_, index) => {
      return `main;f${index % 23};g${Math.floor(index / 23)};${tower};leaf ${index + 1}\n`;
    });
    const input = [write('large.folded', lines.join(''))];
    const { messages } = await open(input, '#view=functions');
    assert.match(messages, /folded into their callers/);
    assert.match(await textOf(tab, '#caveats'), /small branches folded/);
    assert.match(await tab.getAttribute('#total', 'title'), /^140,185 /);
    await checkTable(tab, input);
  });

  pageTest('every view fits a narrow window, and the theme follows the system', async (tab) => {
    await open(madeRecording());
    const brightness = (colour) => Number(colour.match(/\d+/g)[1]);
    const lights = async () => [
      brightness(await tab.evaluate(() => getComputedStyle(document.documentElement).background)),
      brightness((await paintAt(tab, 0, 0.5, { dy: 5 }))[0]),
    ];
    assert.ok((await lights()).every((level) => level > 200));
    try {
      await tab.emulateMedia({ colorScheme: 'dark' });
      await tab.setViewportSize({ width: 380, height: 700 });
      await tab.waitForFunction(() => document.getElementById('flame-canvas').width < 380);
      // Firefox cannot be told to change its theme.
      if (!isFirefox()) assert.ok((await lights()).every((level) => level < 100));
      for (const view of VIEWS) {
        await tab.click(`#${view}-tab`);
        const excess = await tab.$eval('html', (root) => root.scrollWidth - root.clientWidth);
        assert.equal(excess, 0, view);
      }
      assert.deepEqual((await textsOf(tab, '#spots .share')).slice(0, 1), ['30.00%']);
    } finally {
      await tab.emulateMedia({ colorScheme: 'light' });
    }
  });

  pageTest('a damaged page says so', async (tab) => {
    const { path } = await open(madeRecording());
    write('damaged.html', readFileSync(path, 'utf8').replace(/(id="data">.{100}).{40}/, '$1'));
    await tab.goto(pathToFileURL(pathOf('damaged.html')).href);
    await tab.getByText('the file is damaged').waitFor();
    // Firefox also reports the bad data itself.
    if (isFirefox()) takeFaults();
  });

  pageTest('the picture opens in the browser, with its labels inside their boxes', async (tab) => {
    inlinegrind('-o', 'made.svg', ...madeRecording());
    await tab.goto(pathToFileURL(pathOf('made.svg')).href);
    const spare = await tab.$$eval('g > text', (labels) =>
      labels.map((label) => {
        const [text, box] = [label, label.previousSibling].map((shape) => shape.getBBox());
        return box.x + box.width - text.x - text.width;
      }),
    );
    assert.ok(spare.length > 10 && spare.every((pixels) => pixels >= 0), spare.join());
  });
}
