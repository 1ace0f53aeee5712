// The side panel: the chosen function or, until there is one, where to start.
/** @import {Item, Neighbour} from '../model/tallies.mjs' */
/** @import {Scale} from '../parts/figures.mjs' */
/** @import {Page} from '../parts/page.mjs' */
import { figureOf, hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { hotSpots, linesOfFunction, ranked } from '../model/hot_spots.mjs';
import { StepCache } from '../model/cache.mjs';
import { amountIn, neighboursOf } from '../model/tallies.mjs';
import { byId, fill, make, makeButton, moveFocusByArrows } from '../parts/dom.mjs';
import {
  absenceOf,
  makeShare,
  makeTags,
  markedShare,
  scaleOfLaterRun,
  tagsOf,
} from '../parts/figures.mjs';
import { highlighted } from '../parts/syntax.mjs';
import { costWord, exactly, quantities, withCommas } from '../parts/wording.mjs';

/** About as many as the panel has room for. */
const MOST_ITEM_LETTERS = 30;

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
    const { basis, names, selection } = this.analysis;
    const { fn } = selection;
    this.#cache.get('content', [basis, names, fn], () =>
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
    const firstCount = 8;
    const areOwn = spots
      .slice(0, firstCount)
      .map(({ fn }) => catalogue.code.functions.family[fn] === 'your code');
    const guide = !areOwn.includes(true)
      ? `The ${what} ${verb} in their own code.`
      : areOwn.includes(false)
        ? `The ${what} ${verb}. Yours include the library code that they call.`
        : `Your ${what} ${verb}, each with the library code that it calls.`;
    const list = makeList('spots', spots, firstCount, (spot) => {
      const waits = 2 * Math.abs(spot.waiting) > Math.abs(spot.amount.after);
      const novelty = tagsOf(analysis, spot.fn).filter((tag) => tag === 'new' || tag === 'gone');
      const tags = [...novelty, ...(waits ? ['waiting'] : [])];
      return this.#makeItem('spot', spot, analysis, { code: true, tags });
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
    const { names, catalogue, functions, event, data, basis, arcSums } = analysis;
    const close = makeButton(
      '.close',
      'close',
      () => this.page.change({ fn: NONE, line: NONE }),
      '×',
    );
    close.setAttribute('aria-label', 'Close');
    const whereabouts = new Set([catalogue.placeOf(fn), catalogue.moduleOf(fn)]);
    const { callers, callees } = neighboursOf(data.code, basis, fn);
    const cycle = arcSums?.cycles[fn] ?? NONE;
    for (const caller of callers) {
      caller.amount = analysis.within(caller.amount, fn);
      caller.isNested ||= cycle !== NONE && arcSums?.cycles[caller.fn] === cycle;
    }
    for (const callee of callees) callee.amount = analysis.within(callee.amount, callee.fn);
    const isRecursive = ranked(callers).some(({ isNested }) => isNested);
    const heading = [
      make('div.title', {}, make('h2.name', {}, names[fn]), close),
      make(
        'p.quiet',
        {},
        [...whereabouts].filter(Boolean).join(' in '),
        ...makeTags([...tagsOf(analysis, fn), ...(isRecursive ? ['recursive'] : [])]),
      ),
    ];
    if (!hasCost(amountIn(functions, 'inclusive', fn))) {
      return [...heading, make('p', {}, absenceOf(analysis, fn))];
    }

    const figures = /** @type {const} */ (['self', 'inclusive']).map((kind) => {
      const amount = amountIn(functions, kind, fn);
      return make(
        `div.${kind}`,
        { title: exactly(amount, event) },
        make('span.label', {}, kind),
        make('b', {}, markedShare(amount, analysis, fn, kind)),
        make('span.quiet', {}, quantities(amount, event)),
      );
    });
    const caution = arcSums?.isBound[fn]
      ? 'It lies on a cycle of calls, where a call graph counts nested calls again. So its ' +
        'inclusive cost, and those of its lines and calls, are upper bounds.'
      : isRecursive &&
        'It calls itself, directly or through others. The callers that are not tagged ' +
          '“recursive” add up to its inclusive cost. The other calls, and its lines, overlap.';
    const lineScale = scaleOfLaterRun(analysis);
    /**
     * @template {Item} Listed
     * @param {string} title
     * @param {string} id
     * @param {Listed[]} items
     * @param {number} count
     * @param {(item: Listed) => HTMLElement} makeItem
     */
    const section = (title, id, items, count, makeItem) =>
      items.length === 0 ? [] : [make('h3', {}, title), makeList(id, items, count, makeItem)];
    return [
      ...heading,
      make('div.totals', {}, ...figures),
      caution && make('p.quiet', { id: 'recursion' }, caution),
      ...section(
        analysis.isCompared ? 'Costliest lines of the later run' : 'Costliest lines',
        'lines',
        linesOfFunction(analysis, fn),
        3,
        (item) => this.#makeItem('line', item, lineScale, { code: true, unnamed: true }),
      ),
      ...section('Called from', 'callers', ranked(callers), 6, (item) =>
        this.#makeNeighbour('caller', item),
      ),
      ...section('Calls', 'callees', ranked(callees), 10, (item) =>
        this.#makeNeighbour('callee', item),
      ),
    ];
  }

  /** @type {(role: 'caller' | 'callee', neighbour: Neighbour) => HTMLElement} */
  #makeNeighbour(role, neighbour) {
    const { fn, count, isNested } = neighbour;
    const tags = [
      ...(isNested ? ['recursive'] : []),
      ...(count > 0 ? [`${withCommas(count)}×`] : []),
      ...tagsOf(this.analysis, fn),
    ];
    return this.#makeItem(role, neighbour, this.analysis, { tags });
  }

  /**
   * The name leads to the function, and the line to the source.
   * @param {'spot' | 'line' | 'caller' | 'callee'} role
   * @param {Item} item
   * @param {Scale} scale
   * @param {{code?: boolean, unnamed?: boolean, tags?: string[]}} parts
   */
  #makeItem(role, { fn, line, amount }, scale, { code = false, unnamed = false, tags = [] }) {
    const { names, catalogue, selection } = this.analysis;
    const key = `${role} ${fn} ${line}`;
    const label = selection.full ? names[fn] : this.analysis.labelOf(fn, MOST_ITEM_LETTERS);
    const name = makeButton('.name', key, () => this.page.change({ fn, line: NONE }), label);
    name.title = names[fn];
    const owner = role === 'callee' ? selection.fn : fn;
    const showLine = () => this.page.change({ view: 'source', fn: owner, line });
    const text = code && line !== NONE ? catalogue.textOfLine(line).trim() : '';
    const place =
      line !== NONE && makeButton('.link', `${key} line`, showLine, catalogue.nameOfLine(line));
    const marks = makeTags(tags);
    const isNoise =
      scale.isCompared && this.analysis.isNoise(amount, role === 'caller' ? selection.fn : fn);
    const listing = text !== '' && make('code', { title: text }, ...highlighted(text));
    if (listing) listing.addEventListener('click', showLine);
    return make(
      'li',
      {},
      makeShare(amount, scale, isNoise),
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
