// Runs all tests of the web page in one tab of each browser, since starting one costs more than any
// of them. INLINEGRIND_PROGRAM names the program, and INLINEGRIND_BROWSER just one of the browsers.
// Node's --test-name-pattern chooses among the tests.
import { existsSync } from 'node:fs';
import { after, before, describe } from 'node:test';

import algorithms from './algorithms.mjs';
import { BROWSERS, pathOfProgram } from './support/browsers.mjs';
import { finish, prepare } from './support/session.mjs';

const SKIPPED_STATUS = 77;
const SUITES = [
  'flame_graph',
  'functions',
  'source',
  'machine_code',
  'call_graph',
  'narrowing',
  'comparison',
  'finding',
  'heap',
  'whole_page',
];

const browsers = process.env.INLINEGRIND_BROWSER?.split(',') ?? Object.keys(BROWSERS);
const missing = [...browsers, 'gcc', 'valgrind'].filter((program) => !pathOfProgram(program));
if (!existsSync(new URL('../node_modules/playwright-core', import.meta.url))) {
  missing.push('playwright-core');
}
if (missing.length > 0) {
  console.log(`skipped for lack of ${missing.join(', ')}; scripts/setup installs them`);
  process.exit(process.env.CI === 'true' ? 1 : SKIPPED_STATUS);
}

describe("the page's algorithms", algorithms);
const suites = await Promise.all(SUITES.map((name) => import(`./${name}.mjs`)));
for (const browser of browsers) {
  describe(`the web page in ${browser}`, () => {
    before(() => prepare(browser));
    after(finish);
    for (const suite of suites) suite.default();
  });
}
