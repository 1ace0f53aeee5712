// Loads a profile into speedscope's page, and prints each thread's stacks from its export, in the
// order of their times. It keeps no samples: equal stacks that follow each other are one. With
// --weights, a tab and its time follow each.
import { readFileSync } from 'node:fs';
import { startChromium } from '../browser/support/browsers.mjs';

const PAGE = new URL('../node_modules/speedscope/dist/release/index.html', import.meta.url);

async function exportOf(path) {
  const browser = await startChromium();
  try {
    const tab = await browser.newPage();
    await tab.goto(PAGE.href);
    await tab.setInputFiles('input[type=file]', path);
    await tab.waitForFunction(() => document.title.endsWith(' - speedscope'));
    const [download] = await Promise.all([tab.waitForEvent('download'), tab.click('text=Export')]);
    return JSON.parse(readFileSync(await download.path(), 'utf8'));
  } finally {
    await browser.close();
  }
}

const { shared, profiles } = await exportOf(process.argv[2]);
for (const { name, events } of profiles) {
  const stack = [name.replace(/ +pid: .*/, '')];
  events.forEach(({ type, frame, at }, index) => {
    if (type === 'O') stack.push(shared.frames[frame].name);
    else stack.pop();
    const time = events[index + 1]?.at - at;
    const weight = process.argv.includes('--weights') ? `\t${time}` : '';
    if (time > 0) console.log(stack.join(';') + weight);
  });
}
