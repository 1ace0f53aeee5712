// The side panel: the chosen function or, until there is one, where to start.
/** @import {Item} from '../model/tallies.mjs' */
/** @import {Scale} from '../parts/figures.mjs' */
/** @import {Page} from '../parts/page.mjs' */
import { baseName } from '../model/catalogue.mjs';
import { figureOf, hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { hotSpots, linesOfFunction, ranked } from '../model/hot_spots.mjs';
import { StepCache } from '../model/cache.mjs';
import { amountIn, neighboursOf } from '../model/tallies.mjs';
import { byId, fill, make, makeButton, moveFocusByArrows } from '../parts/dom.mjs';
import { makeShare, makeTags, scaleOfLaterRun } from '../parts/figures.mjs';
import { highlighted } from '../parts/syntax.mjs';
import { costWord, exactly, quantities, share, withCommas } from '../parts/wording.mjs';

export class Details {
  #cache = new StepCache();
  #panel = byId('details');

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    moveFocusByArrows(this.#panel);
  }

  draw() {
    const { costs, names, selection } = this.analysis;
    const { fn } = selection;
    this.#cache.get('content', [costs, names, fn], () =>
      fill(this.#panel, fn === NONE ? this.#makeStart() : this.#makeFunction(fn)),
    );
    this.#cache.get('scroll', [fn], () => (this.#panel.scrollTop = 0));
  }

  #makeStart() {
    const { analysis } = this;
    const { isCompared, catalogue, event } = analysis;
    const word = costWord(event);
    const spots = hotSpots(analysis).filter((spot) => figureOf(spot.amount) !== 0);
    const what = isCompared || spots.every((spot) => spot.line === NONE) ? 'functions' : 'lines';
    const verb = isCompared ? `whose ${word} changed most` : `with the most ${word}`;
    const guide = catalogue.families.has('your code')
      ? `Your ${what} ${verb}, each with the library code that it calls.`
      : `The ${what} ${verb} in their own code.`;
    const list = makeList('spots', spots, 8, (spot) => {
      const waits = 2 * spot.waiting > spot.amount.after;
      return this.#makeItem('spot', spot, analysis, { code: true, tags: waits ? ['waiting'] : [] });
    });
    return [
      make('h2', {}, 'Where to start'),
      make('p.quiet', {}, spots.length > 0 ? guide : 'Nothing stands out in this selection.'),
      list,
    ];
  }

  /** @param {number} fn */
  #makeFunction(fn) {
    const { analysis } = this;
    const { names, catalogue, functions, event, data, tree, costs } = analysis;
    const close = makeButton(
      '.close',
      'close',
      () => this.page.change({ fn: NONE, line: NONE }),
      '×',
    );
    close.setAttribute('aria-label', 'Close');
    const whereabouts = new Set([catalogue.placeOf(fn), baseName(data.code.functions.module[fn])]);
    const heading = [
      make('div.title', {}, make('h2.name', {}, names[fn]), close),
      make(
        'p.quiet',
        {},
        [...whereabouts].filter(Boolean).join(' in '),
        ...makeTags(catalogue.marksOf(fn)),
      ),
    ];
    if (!hasCost(amountIn(functions, 'inclusive', fn))) {
      return [...heading, make('p', {}, 'This function has no cost in the current selection.')];
    }

    const figures = /** @type {const} */ (['self', 'inclusive']).map((kind) => {
      const amount = amountIn(functions, kind, fn);
      return make(
        `div.${kind}`,
        { title: exactly(amount, event) },
        make('span.label', {}, kind),
        make('b', {}, share(amount, analysis)),
        make('span.quiet', {}, quantities(amount, event)),
      );
    });
    const { callers, callees } = neighboursOf(data.code, tree, costs, fn);
    const lineScale = scaleOfLaterRun(analysis);
    /**
     * @param {string} title
     * @param {string} id
     * @param {Item[]} items
     * @param {number} count
     * @param {(item: Item) => HTMLElement} makeItem
     */
    const section = (title, id, items, count, makeItem) =>
      items.length === 0 ? [] : [make('h3', {}, title), makeList(id, items, count, makeItem)];
    return [
      ...heading,
      make('div.totals', {}, ...figures),
      ...section(
        analysis.isCompared ? 'Costliest lines of the later run' : 'Costliest lines',
        'lines',
        linesOfFunction(analysis, fn),
        3,
        (item) => this.#makeItem('line', item, lineScale, { code: true, unnamed: true }),
      ),
      ...section('Called from', 'callers', ranked(callers), 6, (item) =>
        this.#makeItem('caller', item, analysis),
      ),
      ...section('Calls', 'callees', ranked(callees), 10, (item) =>
        this.#makeItem('callee', item, analysis),
      ),
    ];
  }

  /**
   * The name leads to the function, and the line to the source.
   * @param {'spot' | 'line' | 'caller' | 'callee'} role
   * @param {Item} item
   * @param {Scale} scale
   * @param {{code?: boolean, unnamed?: boolean, tags?: string[]}} parts
   */
  #makeItem(role, { fn, line, amount }, scale, { code = false, unnamed = false, tags } = {}) {
    const { names, catalogue, selection } = this.analysis;
    const key = `${role} ${fn} ${line}`;
    const name = makeButton('.name', key, () => this.page.change({ fn, line: NONE }), names[fn]);
    name.title = names[fn];
    const owner = role === 'callee' ? selection.fn : fn;
    const showLine = () => this.page.change({ view: 'source', fn: owner, line });
    const text = code && line !== NONE ? catalogue.textOfLine(line).trim() : '';
    const place =
      line !== NONE && makeButton('.link', `${key} line`, showLine, catalogue.nameOfLine(line));
    const marks = makeTags(tags ?? (unnamed ? [] : catalogue.marksOf(fn)));
    const listing = text !== '' && make('code', { title: text }, ...highlighted(text));
    if (listing) listing.addEventListener('click', showLine);
    return make(
      'li',
      {},
      makeShare(amount, scale),
      make('div', {}, !unnamed && name, make('div.named', {}, place, ...marks), listing),
    );
  }
}

/**
 * The first items, and a button for more.
 * @template {Item} Listed
 * @param {string} id
 * @param {Listed[]} items
 * @param {number} firstCount
 * @param {(item: Listed) => HTMLElement} makeItem
 */
function makeList(id, items, firstCount, makeItem) {
  const laterCount = 50;
  const list = make('ol.items', { id });
  /** @param {number} count */
  const extend = (count) => {
    const added = items.slice(list.childElementCount, list.childElementCount + count).map(makeItem);
    list.append(...added);
    const left = items.length - list.childElementCount;
    more.hidden = left === 0;
    more.textContent = `${withCommas(left)} more`;
    return added;
  };
  const more = makeButton('.link.more-items', `more ${id}`, () =>
    extend(laterCount)[0].querySelector('button')?.focus(),
  );
  extend(firstCount);
  return make('div', {}, list, more);
}
