// Runs all tests of the web page in one browser, since starting one costs more than any of them.
// INLINEGRIND_PROGRAM names the program. Node's --test-name-pattern chooses among the tests.
import { existsSync } from 'node:fs';
import { after, before, describe } from 'node:test';

import { chromiumPath } from './support/chromium.mjs';
import { finish, prepare } from './support/session.mjs';

const SKIPPED_STATUS = 77;
const SUITES = ['flame_graph', 'functions', 'source', 'narrowing', 'comparison', 'heap', 'whole_page'];

if (!chromiumPath || !existsSync(new URL('../node_modules/playwright-core', import.meta.url))) {
  console.log('skipped: chromium or playwright-core is missing; scripts/setup installs them');
  process.exit(process.env.CI === 'true' ? 1 : SKIPPED_STATUS);
}

const suites = await Promise.all(SUITES.map((name) => import(`./${name}.mjs`)));
describe('the web page', () => {
  before(prepare);
  after(finish);
  for (const suite of suites) suite.default();
});
