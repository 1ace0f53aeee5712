// The heading, the switches, the tabs and the search, and the keys that work everywhere.
/** @import {Page} from '../parts/page.mjs' */
import { timeArgument } from '../model/axis.mjs';
import { distinctNames } from '../model/catalogue.mjs';
import { NONE } from '../model/data.mjs';
import { VIEWS } from '../model/selection.mjs';
import { byId, fill, inputById, make, makeButton } from '../parts/dom.mjs';
import { markedShare } from '../parts/figures.mjs';
import { countOf, exactly, quantities, quantity, share } from '../parts/wording.mjs';

const SWITCHES = /** @type {const} */ (['inlined', 'mine', 'full']);

export class Controls {
  #search = inputById('search');
  #events = inputById('event');

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    this.#describeProfile();
    this.#events.addEventListener('change', () =>
      page.change({ event: Number(this.#events.value) }),
    );
    for (const name of SWITCHES) {
      const box = inputById(name);
      box.addEventListener('change', () => page.change({ [name]: box.checked }));
    }
    for (const view of VIEWS) {
      byId(`${view}-tab`).addEventListener('click', () => page.change({ view }));
    }
    byId('caveats').addEventListener('click', () => page.change({ view: 'recording' }));
    this.#search.addEventListener('input', () =>
      page.change({ search: this.#search.value }, 'typing'),
    );
    byId('next-match').addEventListener('click', () => this.#chooseMatch(1));
    addEventListener('keydown', (event) => this.#press(event));
  }

  #describeProfile() {
    const { data, catalogue } = this.analysis;
    const { subject, ownCode } = data.about;
    const title = subject || catalogue.inputNames.join(', ') || 'Profile';
    document.title = `${title} – inlinegrind`;
    byId('title').textContent = byId('title').title = title;
    fill(
      this.#events,
      data.events.map(({ name }, index) => make('option', { value: String(index) }, name)),
    );
    inputById('inlined').disabled = !catalogue.hasInlined;
    inputById('mine').disabled = !catalogue.families.has('your code');
    inputById('full').disabled = !catalogue.hasFullNames;
    byId('mine-label').title += ownCode && `\nYour code is ${ownCode}.`;
  }

  #drawCaveats() {
    const { data, usesArcs } = this.analysis;
    const { warnings, pruned, estimated } = data.about;
    const caveats = [
      warnings.length > 0 && countOf(warnings.length, 'warning'),
      pruned && 'small branches folded',
      (estimated || (data.arcs && !usesArcs)) && 'stacks estimated',
    ].filter(Boolean);
    byId('caveats').hidden = caveats.length === 0;
    byId('caveats').textContent = caveats.join(', ');
  }

  draw() {
    const { selection } = this.analysis;
    this.#events.value = String(selection.event);
    byId('app').classList.toggle('compared', this.analysis.isCompared);
    for (const name of SWITCHES) inputById(name).checked = selection[name];
    for (const view of VIEWS) {
      byId(`${view}-tab`).setAttribute('aria-current', String(view === selection.view));
      byId(`${view}-view`).hidden = view !== selection.view;
    }
    if (this.#search.value !== selection.search) this.#search.value = selection.search;
    byId('matched').textContent = this.#describeMatches();
    byId('next-match').hidden = this.analysis.found.length === 0;
    this.#drawCaveats();
    this.#drawSummary();
    this.#drawContext();
  }

  #describeMatches() {
    const { analysis } = this;
    const { selection, matches, found } = analysis;
    if (!matches) return selection.search.trim() === '' ? '' : 'not a valid pattern';
    if (found.length === 0) return 'no match';
    // Only stacks tell how much the costs of several functions overlap.
    const about = analysis.data.arcs && found.length > 1 ? 'about ' : '';
    const part = markedShare(analysis.matched, analysis);
    return `${about}${part} in ${countOf(found.length, 'function')}`;
  }

  /** @param {1 | -1} step */
  #chooseMatch(step) {
    const { found, selection } = this.analysis;
    const index = found.indexOf(selection.fn);
    const fn = found.at(((index < 0 && step < 0 ? 0 : index) + step) % found.length);
    if (fn !== undefined) this.page.change({ fn, line: NONE });
  }

  /** The total, and a button that lifts each restriction. */
  #drawSummary() {
    const { analysis, page } = this;
    const { data, catalogue, event, total, span, selection, isCompared, isNarrowed } = analysis;
    const { threads } = selection;
    /** @type {(key: 'span' | 'threads', text: HTMLElement) => HTMLElement} */
    const makeChip = (key, text) => {
      const lift = makeButton('', key, () => page.change({ [key]: [] }), '×');
      lift.title = key === 'span' ? 'Show all of the time' : 'Show all threads';
      lift.setAttribute('aria-label', lift.title);
      return make('div.chip', { id: `${key}-chip` }, text, lift);
    };
    const makeSpanChip = () => {
      const title = 'On the command line, this option selects the same span.';
      return makeChip('span', make('code', { title }, `--time ${timeArgument(data.axis, span)}`));
    };
    const makeThreadChip = () => {
      const { name, detail, hasNamesake } = catalogue.describeThread(threads[0]);
      const one = hasNamesake ? `${name} ${detail}` : name;
      const text = threads.length === 1 ? one : countOf(threads.length, 'thread');
      return makeChip('threads', make('div', {}, text));
    };
    const isTotalNoise = isNarrowed
      ? analysis.isNoise(total)
      : analysis.judgesNoise && data.comparison?.isWithinNoise && total.after !== total.before;
    const change = share(total, analysis) + (isTotalNoise ? '~' : '');
    const runs = data.comparison?.runs ?? data.about.averagedRuns;
    const all = { after: event.after.total, before: event.before?.total ?? 0 };
    // Normalizing makes the totals equal, so that they show no change.
    const isScaled = data.comparison?.isNormalized && total.after === total.before;
    const amount = isScaled ? quantity(total.after, event) : quantities(total, event);
    fill(byId('summary'), [
      make('b', { id: 'total', title: exactly(total, event) }, amount),
      isCompared && !isScaled && make('b', {}, `(${change})`),
      isNarrowed && make('span', {}, `of ${quantities(all, event)}`),
      make('span', {}, event.name + (runs > 1 ? `, the mean of ${runs} runs` : '')),
      span.length > 0 && makeSpanChip(),
      threads.length > 0 && makeThreadChip(),
    ]);
  }

  /** What has to be known to read any figure: what the filters kept, and what the base is. */
  #drawContext() {
    const { data, event, judgesNoise } = this.analysis;
    const sentences = [];
    const sides = [{ side: event.after, name: 'recording' }, { side: event.before, name: 'base' }];
    const kept = sides.flatMap(({ side, name }) => {
      if (!side || side.filteredOut === 0) return [];
      const scale = { whole: side.total + side.filteredOut, isCompared: false };
      return `${share({ after: side.total, before: 0 }, scale)} of the ${name}`;
    });
    if (kept.length > 0) {
      sentences.push(`The filters kept ${kept.join(' and ')}, and shares are of what is left.`);
    }
    if (data.comparison) {
      const { bases, summary, isNormalized, baseFactor } = data.comparison;
      const names = distinctNames([...bases, ...data.about.inputs]).slice(0, bases.length);
      const listed = [...names.slice(0, 3), ...(names.length > 3 ? ['…'] : [])].join(', ');
      const base = bases.length > 1 ? `the mean of ${bases.length} runs (${listed})` : listed;
      const factor = judgesNoise ? ` by ${baseFactor.toPrecision(3)}` : '';
      sentences.push(
        `The base is ${base}${isNormalized ? `, scaled${factor} to the same total` : ''}.`,
        `${summary}.`,
        judgesNoise
          ? 'A change with ~ is within noise.'
          : `Noise is marked only for ${data.events[data.firstEvent].name}.`,
      );
    }
    byId('context').textContent = sentences.join(' ');
    byId('context').hidden = sentences.length === 0;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    const view = VIEWS[Number(event.key) - 1];
    const list = { u: 'callers', d: 'callees' }[event.key];
    if (event.key === 'Escape') {
      this.#stepBack();
    } else if (event.target === this.#search && event.key === 'Enter') {
      this.#chooseMatch(event.shiftKey ? -1 : 1);
    } else if (event.target === this.#search || event.target instanceof HTMLSelectElement) {
      return;
    } else if (event.key === '/') {
      this.#search.focus();
      this.#search.select();
    } else if (view) {
      this.page.change({ view });
      this.page.entryOfView.focus();
    } else if (list) {
      this.#goToList(list);
    } else {
      return;
    }
    event.preventDefault();
  }

  /**
   * Moves to the callers or callees of the function that has the focus, or else of the chosen one.
   * @param {string} id
   */
  #goToList(id) {
    const fn = document.activeElement?.closest('[data-fn]')?.getAttribute('data-fn');
    if (fn) this.page.change({ fn: Number(fn), line: NONE });
    const panel = byId('details');
    /** @type {HTMLElement} */ (panel.querySelector(`#${id} button`) ?? panel).focus();
  }

  /** Lifts one restriction, the finest first. */
  #stepBack() {
    const { search, zoom, fn } = this.analysis.selection;
    if (search !== '') this.page.change({ search: '' });
    else if (document.activeElement === this.#search) this.#search.blur();
    else if (zoom.length > 0 || fn !== NONE) this.page.change({ zoom: [], fn: NONE, line: NONE });
    else this.page.change({ span: [], threads: [] });
  }
}
