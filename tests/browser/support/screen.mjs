// Reads off the page what a person would.
import assert from 'node:assert/strict';

import { inlinegrind, isFirefox } from './session.mjs';

const ROW_HEIGHT = 20;

export const textOf = (tab, selector) => tab.locator(selector).innerText();

/** The text of each match, with single blanks. */
export async function textsOf(tab, selector) {
  const texts = await tab.locator(selector).allInnerTexts();
  return texts.map((text) => text.replace(/\s+/g, ' ').trim());
}

/** The point in a row of the flame graph that has this share of the width to its left. */
export async function flamePoint(tab, row, share) {
  const { x, y, width } = await tab.locator('#flame-canvas').boundingBox();
  return [x + share * width, y + (row + 0.5) * ROW_HEIGHT];
}

/** Waits until the browser has sent the events of scrolling and resizing. */
export const nextFrames = (tab) =>
  tab.evaluate(async () => {
    for (let frame = 0; frame < 2; ++frame) await new Promise(requestAnimationFrame);
  });

/** The labels that the flame graph paints while `action` runs. */
export async function paintedLabels(tab, action) {
  await tab.evaluate(() => {
    const { prototype } = CanvasRenderingContext2D;
    window.fillText ??= prototype.fillText;
    window.labels = [];
    prototype.fillText = function (text, x, y) {
      window.labels.push(text);
      window.fillText.call(this, text, x, y);
    };
  });
  await action();
  await nextFrames(tab);
  return tab.evaluate(() => window.labels);
}

/** Whether the middle of an element is in the window, with nothing over it. */
export const isInSight = (tab, selector) =>
  tab.$eval(selector, (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
  });

/** The text of what has the focus, if a person can see that it has. */
export const focusedText = (tab) =>
  tab.evaluate(() => {
    const focused = document.activeElement;
    const { top, bottom } = focused.getBoundingClientRect();
    const isSeen =
      bottom > 0 && top < innerHeight && getComputedStyle(focused).outlineStyle !== 'none';
    return isSeen ? focused.innerText.replace(/\s+/g, ' ').trim() : null;
  });

/** Firefox's driver cannot say that a click is the second of two, so that one is made up there. */
export async function doubleClick(tab, x, y) {
  if (!isFirefox()) return tab.mouse.dblclick(x, y);
  await tab.mouse.click(x, y);
  await tab.evaluate(
    (at) => {
      const click = new MouseEvent('click', { ...at, detail: 2, bubbles: true });
      document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(click);
    },
    { clientX: x, clientY: y },
  );
}

export async function press(tab, ...keys) {
  for (const key of keys) await tab.keyboard.press(key);
}

/** Its lines, or null if none is shown. */
export const tooltip = (tab) =>
  tab.evaluate(() => {
    const { hidden, children } = document.getElementById('tooltip');
    return hidden ? null : [...children].map((line) => line.textContent);
  });

export async function hover(tab, row, share) {
  await tab.mouse.move(...(await flamePoint(tab, row, share)));
  return tooltip(tab);
}

/** A piece of what the flame graph has painted, at that point. */
export const paintAt = (tab, row, share, { dx = 0, dy = 0, length = 1 } = {}) =>
  tab.evaluate(
    ([left, top, shift, count]) => {
      const canvas = document.getElementById('flame-canvas');
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(Math.round(left * canvas.width) + shift, top, count, 1);
      return Array.from({ length: count }, (_, at) => data.slice(4 * at, 4 * at + 4).join());
    },
    [share, row * ROW_HEIGHT + dy, dx, length],
  );

export async function dragOverLane(tab, from, to) {
  const { x, y, width, height } = await tab.locator('.lane').first().boundingBox();
  await tab.mouse.move(x + Math.min(Math.max(from * width, 1), width - 1), y + height / 2);
  await tab.mouse.down();
  await tab.mouse.move(x + to * width, y + height / 2, { steps: 2 });
  await tab.mouse.up();
}

/** Each as its name, then the percentage and the exact costs of both columns. */
export const tableRows = (tab) =>
  tab.$$eval('#function-rows tr', (rows) =>
    rows.map((row) => [
      row.querySelector('.name').textContent,
      ...[...row.querySelectorAll('.share')].flatMap(({ textContent, title }) => [
        textContent,
        title.match(/-?\d[\d,]*/g).map((digits) => Number(digits.replaceAll(',', ''))),
      ]),
    ]),
  );

export const reportOf = (words) =>
  JSON.parse(inlinegrind('-q', '-f', 'json', '--names', 'readable', ...words).stdout);

/** The rows that the table should have, by `-f json`. */
export function reportedRows(report) {
  const isCompared = 'base_total' in report;
  const cells = (after, before, isNoise) => {
    const percent = (100 * (after - (before ?? 0))) / (report.base_total ?? report.total);
    const sign = isCompared && percent > 0 ? '+' : '';
    const mark = isNoise && after !== before ? '~' : '';
    return [`${sign}${percent.toFixed(2)}%${mark}`, isCompared ? [before, after] : [after]];
  };
  return report.functions.map((row) => [
    row.name,
    ...cells(row.self, row.base_self, row.self_within_noise),
    ...cells(row.inclusive, row.base_inclusive, row.inclusive_within_noise),
  ]);
}

/** The table must be in view. */
export async function checkTable(tab, words) {
  const expected = reportedRows(reportOf(words));
  assert.notEqual(expected.length, 0);
  assert.deepEqual((await tableRows(tab)).sort(), expected.sort());
}
