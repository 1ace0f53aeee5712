/** @import {Page} from '../parts/page.mjs' */
import { figureOf, hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { StepCache } from '../model/cache.mjs';
import { amountIn } from '../model/tallies.mjs';
import { byId, fill, make, makeButton, moveFocusByArrows } from '../parts/dom.mjs';
import { makeShare, makeTags } from '../parts/figures.mjs';
import { costWord, countOf, quantities } from '../parts/wording.mjs';

const FIRST_FUNCTIONS = 60;

export class FunctionTable {
  #cache = new StepCache();
  #body = byId('function-rows');
  #headings = [...byId('function-headings').querySelectorAll('th')];
  /** @type {number[]} */
  #order = [];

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
    // More rows are made whenever the end of the table comes into sight.
    new IntersectionObserver(() => this.#addRows()).observe(byId('function-count'));
  }

  draw() {
    const { analysis } = this;
    const { view, sort, reversed, fn } = analysis.selection;
    if (view !== 'functions') return;
    const { functions, matches, names } = analysis;
    this.#cache.get('rows', [functions, matches, names, sort, reversed], () => this.#drawRows());
    for (const row of this.#body.querySelectorAll('tr')) {
      row.setAttribute('aria-current', String(row.dataset.fn === String(fn)));
    }
  }

  #drawRows() {
    const { selection, event, isCompared, matches } = this.analysis;
    const word = costWord(event);
    byId('functions-guide').textContent =
      `Self is the ${word} in a function's own code, and inclusive adds all that it calls. ` +
      (isCompared ? "Percentages are changes, as shares of the base's total. " : '') +
      'Choose a function to see its callers and callees.';
    for (const heading of this.#headings) {
      const { sort } = heading.dataset;
      const descends = (sort === 'self' || sort === 'inclusive') !== selection.reversed;
      const direction = descends ? 'descending' : 'ascending';
      heading.setAttribute('aria-sort', sort === selection.sort ? direction : 'none');
    }
    byId('function-table').classList.toggle('compared', isCompared);
    this.#order = this.#sorted();
    fill(this.#body, []);
    byId('function-window').scrollTop = 0;
    this.#addRows();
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

  #addRows() {
    const made = this.#body.childElementCount;
    for (const fn of this.#order.slice(made, made + FIRST_FUNCTIONS)) {
      this.#body.append(this.#makeRow(fn));
    }
  }

  /** @param {number} fn */
  #makeRow(fn) {
    const { analysis } = this;
    const { functions, names, catalogue, event, selection } = analysis;
    const figures = /** @type {const} */ (['self', 'inclusive']).map((kind) => {
      const amount = amountIn(functions, kind, fn);
      const cost = make('span.cost', {}, hasCost(amount) ? quantities(amount, event) : '');
      return make(`td.figure.${kind}`, {}, makeShare(amount, analysis), cost);
    });
    const choose = () => this.page.change({ fn, line: NONE });
    const name = makeButton('.name', `function ${fn}`, choose, names[fn]);
    const row = make(
      'tr',
      { 'data-fn': String(fn), 'aria-current': String(fn === selection.fn) },
      ...figures,
      make(
        'td',
        { title: names[fn] },
        make('div.named', {}, name, ...makeTags(catalogue.marksOf(fn))),
      ),
      make('td.place', {}, catalogue.placeOf(fn)),
    );
    row.addEventListener('click', choose);
    return row;
  }
}
