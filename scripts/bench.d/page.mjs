// Usage: node page.mjs PAGE. Prints, as JSON, the page's total and the median milliseconds from
// each action to the end of the next frame, on the page's own clock.
import { pathToFileURL } from 'node:url';

import { startChromium } from '../../tests/browser/support/browsers.mjs';

const RUNS = 5;

const browser = await startChromium();
const tab = await browser.newPage({ viewport: { width: 1400, height: 860 } });
await tab.addInitScript(() => {
  const afterFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  window.timeFrom = (start) => afterFrame().then(() => performance.now() - start);
  window.took = new Promise((done) => {
    new MutationObserver((_, observer) => {
      if (!document.getElementById('status')?.hidden) return;
      observer.disconnect();
      done(window.timeFrom(0));
    }).observe(document, { attributes: true, subtree: true });
  });
});

const ACTIONS = ['drawn', 'zoom', 'search', 'span', 'inverted', 'call graph', 'walk', 'source'];
const times = Object.fromEntries(ACTIONS.map((name) => [name, []]));

async function time(name, eventType, action) {
  await tab.evaluate((type) => {
    window.took = new Promise((done) => {
      const start = (event) => done(window.timeFrom(event.timeStamp));
      addEventListener(type, start, { capture: true, once: true });
    });
  }, eventType);
  await action();
  times[name].push(await tab.evaluate(() => window.took));
}

let total;
for (let run = 0; run < RUNS; ++run) {
  await tab.goto('about:blank');
  await tab.goto(pathToFileURL(process.argv[2]).href);
  times.drawn.push(await tab.evaluate(() => window.took));
  total = Number((await tab.getAttribute('#total', 'title')).replace(/\D/g, ''));

  const graph = await tab.locator('#flame-canvas').boundingBox();
  await time('zoom', 'click', () => tab.mouse.click(graph.x + 2, graph.y + 210));
  await tab.keyboard.press('Escape');

  await tab.focus('#search');
  await time('search', 'input', () => tab.keyboard.insertText('e'));
  await tab.keyboard.press('Escape');

  if (await tab.isVisible('.lane')) {
    const lane = await tab.locator('.lane').first().boundingBox();
    await tab.mouse.move(lane.x + 0.1 * lane.width, lane.y + 5);
    await tab.mouse.down();
    await tab.mouse.move(lane.x + 0.9 * lane.width, lane.y + 5);
    await time('span', 'pointerup', () => tab.mouse.up());
  }

  await time('inverted', 'click', () => tab.click('#inverted'));

  // The walk goes from the costliest function, with all of the time, to its nearest neighbour.
  await tab.goto(`${tab.url().split('#')[0]}#view=functions`);
  await tab.click('#function-rows button');
  await time('call graph', 'click', () => tab.click('#graph-tab'));
  await time('walk', 'click', () => tab.click('#graph .box[aria-current=false]'));
  await time('source', 'click', () => tab.click('#source-tab'));
}
await browser.close();

const median = (values) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)];
const medians = Object.entries(times).map(([name, values]) => [name, median(values)]);
console.log(JSON.stringify({ total, ...Object.fromEntries(medians) }));
