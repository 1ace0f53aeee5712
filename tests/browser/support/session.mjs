// The scratch directory and the browser tab that all tests share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { it } from 'node:test';
import { pathToFileURL } from 'node:url';

import { startChromium } from './chromium.mjs';

export const WIDE = { width: 1280, height: 800 };

const program = resolve(process.env.INLINEGRIND_PROGRAM ?? process.env.INLINEGRIND_DEFAULT_PROGRAM);

let directory;
let browser;
let tab;
/** Whatever a page must never do. */
let faults = [];

export async function prepare() {
  directory = mkdtempSync(join(tmpdir(), 'inlinegrind-page-'));
  browser = await startChromium();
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
  rmSync(directory, { recursive: true });
}

export const takeFaults = () => faults.splice(0);

/** A test that gets the tab, and fails on any console message, error, dialog or request. */
export function pageTest(name, body) {
  it(name, async () => {
    faults = [];
    await body(tab);
    assert.deepEqual(takeFaults(), []);
  });
}

export const pathOf = (name) => join(directory, name);

export function write(name, content) {
  writeFileSync(pathOf(name), content);
  return name;
}

/** Runs the program, which must succeed. */
export function inlinegrind(...words) {
  const result = spawnSync(program, words, {
    cwd: directory,
    env: { ...process.env, DEBUGINFOD_URLS: '' },
    encoding: 'utf8',
  });
  assert.equal(result.status, 0, result.stderr);
  return result;
}

export async function visit(address) {
  await tab.goto('about:blank');
  await tab.goto(address);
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
