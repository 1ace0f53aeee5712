// The scratch directory and the browser tab that all tests share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';

import { BROWSERS } from './browsers.mjs';

export const WIDE = { width: 1280, height: 800 };

const program = resolve(process.env.INLINEGRIND_PROGRAM ?? process.env.INLINEGRIND_DEFAULT_PROGRAM);

/** Both browsers open the same pages, which are written once. */
const directory = mkdtempSync(join(tmpdir(), 'inlinegrind-page-'));
process.on('exit', () => rmSync(directory, { recursive: true }));

let browser;
let browserName;
let tab;
/** Whatever a page must never do. */
let faults = [];

export const isFirefox = () => browserName === 'firefox-esr';

export async function prepare(name) {
  browserName = name;
  browser = await BROWSERS[name]();
  tab = await browser.newPage({ viewport: WIDE });
  tab.setDefaultTimeout(30_000);
  tab.on('console', (message) => faults.push(`console: ${message.text()}`));
  tab.on('pageerror', (error) => faults.push(`error: ${error.stack}`));
  tab.on('dialog', (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  tab.on('request', (request) => {
    const isOpening = request.isNavigationRequest() && request.url().startsWith('file:');
    if (!isOpening) faults.push(`request: ${request.url()}`);
  });
}

export async function finish() {
  await browser?.close();
}

export const takeFaults = () => faults.splice(0);

/** A test that gets the tab, and fails on any console message, error, dialog or request. */
export function pageTest(name, body) {
  it(name, async () => {
    faults = [];
    try {
      await body(tab);
    } finally {
      if (!isDeepStrictEqual(tab.viewportSize(), WIDE)) await tab.setViewportSize(WIDE);
    }
    assert.deepEqual(takeFaults(), []);
  });
}

export const pathOf = (name) => join(directory, name);

export function write(name, content) {
  mkdirSync(dirname(pathOf(name)), { recursive: true });
  writeFileSync(pathOf(name), content);
  return name;
}

/** Runs a program, which must succeed. */
export function runTool(tool, ...words) {
  const result = spawnSync(tool, words, {
    maxBuffer: Infinity,
    cwd: directory,
    env: { ...process.env, DEBUGINFOD_URLS: '' },
    encoding: 'utf8',
  });
  assert.equal(result.status, 0, result.stderr);
  return result;
}

export const inlinegrind = (...words) => runTool(program, ...words);

/** Playwright's own goBack() waits in vain in Firefox, where only the address's # part changes. */
export const goInHistory = (steps) =>
  tab.evaluate((count) => {
    history.go(count);
    return new Promise((done) => addEventListener('popstate', () => done(), { once: true }));
  }, steps);

let visits = 0;

/** A query of its own makes the browser load the page anew, even if only the # part differs. */
export async function visit(address) {
  await tab.goto(Object.assign(new URL(address), { search: String(++visits) }).href);
  await tab.waitForFunction(() => !document.getElementById('status').offsetParent);
}

const pages = new Map();

/** Writes a page with these arguments, unless that was done before, and opens it. */
export async function open(words, fragment = '') {
  const key = words.join(' ');
  if (!pages.has(key)) {
    const name = `page-${pages.size}.html`;
    pages.set(key, { name, messages: inlinegrind('-o', name, ...words).stderr });
  }
  const { name, messages } = pages.get(key);
  await visit(`${pathToFileURL(pathOf(name))}${fragment}`);
  return { path: pathOf(name), messages };
}
