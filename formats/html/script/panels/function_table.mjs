/** @import {Page} from '../parts/page.mjs' */
import { figureOf, hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { StepCache } from '../model/cache.mjs';
import { amountIn } from '../model/tallies.mjs';
import {
  byId,
  fill,
  make,
  makeButton,
  moveFocusByArrows,
  scrollWithin,
  setTabStop,
} from '../parts/dom.mjs';
import { makeShare, makeTags, tagsOf } from '../parts/figures.mjs';
import { costWord, countOf, quantities } from '../parts/wording.mjs';

const FIRST_FUNCTIONS = 60;

export class FunctionTable {
  #cache = new StepCache();
  #window = byId('function-window');
  #body = byId('function-rows');
  #headings = [...byId('function-headings').querySelectorAll('th')];
  /** @type {number[]} */
  #order = [];
  /** More rows are made whenever the end of the table is in sight. */
  #watcher = new IntersectionObserver((entries) => {
    const made = this.#body.childElementCount;
    if (entries.at(-1)?.isIntersecting) this.#addRows(made + FIRST_FUNCTIONS);
  });

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    for (const heading of this.#headings) {
      heading.addEventListener('click', () => {
        const { sort, reversed } = this.analysis.selection;
        const key = heading.dataset.sort;
        page.change({ sort: key, reversed: key === sort && !reversed });
      });
    }
    moveFocusByArrows(this.#body);
  }

  draw() {
    const { analysis } = this;
    const { view, sort, reversed, fn } = analysis.selection;
    if (view !== 'functions') return;
    const { functions, matches, names } = analysis;
    this.#cache.get('rows', [functions, matches, names, sort, reversed], () => this.#drawRows());
    const index = this.#order.indexOf(fn);
    this.#addRows(index + 1);
    const rows = [...this.#body.querySelectorAll('tr')];
    rows.forEach((row, at) => row.setAttribute('aria-current', String(at === index)));
    this.#cache.get('chosen', [this.#order, fn], () =>
      setTabStop(this.#body, (rows[index] ?? rows[0])?.querySelector('button')),
    );
    this.#cache.get('scroll', [fn], () => index >= 0 && scrollWithin(this.#window, rows[index]));
  }

  #drawRows() {
    const { selection, event, isCompared, matches } = this.analysis;
    const word = costWord(event);
    byId('functions-guide').textContent =
      `Self is the ${word} in a function's own code, and inclusive adds all that it calls. ` +
      (isCompared ? "Percentages are changes, as shares of the base's total. " : '') +
      'Choose a function to see its callers (key u) and callees (key d).';
    for (const heading of this.#headings) {
      const { sort } = heading.dataset;
      const descends = (sort === 'self' || sort === 'inclusive') !== selection.reversed;
      const direction = descends ? 'descending' : 'ascending';
      heading.setAttribute('aria-sort', sort === selection.sort ? direction : 'none');
    }
    this.#order = this.#sorted();
    fill(this.#body, []);
    this.#window.scrollTop = 0;
    this.#addRows(FIRST_FUNCTIONS);
    const count = countOf(this.#order.length, 'function');
    byId('function-count').textContent = matches ? `${count} found` : count;
  }

  #sorted() {
    const { functions, matches, names, catalogue, selection } = this.analysis;
    const order = [...names.keys()].filter(
      (fn) => hasCost(amountIn(functions, 'inclusive', fn)) && (!matches || matches[fn]),
    );
    /** @param {'self' | 'inclusive'} kind */
    const sizes = (kind) =>
      names.map((_, fn) => -Math.abs(figureOf(amountIn(functions, kind, fn))));
    /** @type {Record<string, () => (number | string)[]>} */
    const columns = {
      self: () => sizes('self'),
      inclusive: () => sizes('inclusive'),
      name: () => names.map((name) => name.toLowerCase()),
      place: () =>
        names.map((_, fn) =>
          catalogue.placeOf(fn).replace(/\d+$/, (line) => line.padStart(9, '0')),
        ),
    };
    const keys = columns[selection.sort]();
    const ties = sizes('inclusive');
    order.sort((a, b) => (keys[a] < keys[b] ? -1 : keys[a] > keys[b] ? 1 : ties[a] - ties[b]));
    return selection.reversed ? order.reverse() : order;
  }

  /** @param {number} count How many there are to be. */
  #addRows(count) {
    const added = this.#order.slice(this.#body.childElementCount, count);
    if (added.length === 0) return;
    for (const fn of added) this.#body.append(this.#makeRow(fn));
    // Watching anew reports at once, which adds more if the end is still in sight.
    this.#watcher.disconnect();
    this.#watcher.observe(byId('function-count'));
  }

  /** @param {number} fn */
  #makeRow(fn) {
    const { analysis } = this;
    const { functions, names, catalogue, event, selection } = analysis;
    const figures = /** @type {const} */ (['self', 'inclusive']).map((kind) => {
      const amount = amountIn(functions, kind, fn);
      const cost = make('span.cost', {}, hasCost(amount) ? quantities(amount, event) : '');
      const part = makeShare(amount, analysis, analysis.isNoise(amount, fn, kind));
      return make(`td.figure.${kind}`, {}, part, cost);
    });
    const choose = () => this.page.change({ fn, line: NONE });
    const name = makeButton('.name', `function ${fn}`, choose, names[fn]);
    name.tabIndex = -1;
    // A narrow table has no column for the place, which namesakes need.
    const hasNamesake = catalogue.sharedNames.has(catalogue.code.functions.name[fn]);
    const place = hasNamesake && make('span.namesake', {}, catalogue.placeOf(fn));
    const row = make(
      'tr',
      { 'data-fn': String(fn), 'aria-current': String(fn === selection.fn) },
      ...figures,
      make(
        'td',
        { title: names[fn] },
        make('div.named', {}, name, place, ...makeTags(tagsOf(analysis, fn))),
      ),
      make('td.place', {}, catalogue.placeOf(fn)),
    );
    row.addEventListener('click', choose);
    return row;
  }
}
