// The heading, the switches, the tabs and the search, and the keys that work everywhere.
/** @import {Page} from '../parts/page.mjs' */
import { baseName } from '../model/catalogue.mjs';
import { hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { VIEWS } from '../model/selection.mjs';
import { amountIn } from '../model/tallies.mjs';
import { byId, fill, inputById, make, makeButton } from '../parts/dom.mjs';
import { countOf, duration, exactly, quantities, share } from '../parts/wording.mjs';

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
    addEventListener('keydown', (event) => this.#press(event));
  }

  #describeProfile() {
    const { data, catalogue } = this.analysis;
    const { subject, inputs, warnings, pruned, estimated, ownCode } = data.about;
    const title = subject || inputs.map(baseName).join(', ') || 'Profile';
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

    const caveats = [
      warnings.length > 0 && countOf(warnings.length, 'warning'),
      pruned && 'small branches folded',
      estimated && 'stacks estimated',
    ].filter(Boolean);
    byId('caveats').hidden = caveats.length === 0;
    byId('caveats').textContent = caveats.join(', ');
  }

  draw() {
    const { selection } = this.analysis;
    this.#events.value = String(selection.event);
    for (const name of SWITCHES) inputById(name).checked = selection[name];
    for (const view of VIEWS) {
      byId(`${view}-tab`).setAttribute('aria-current', String(view === selection.view));
      byId(`${view}-view`).hidden = view !== selection.view;
    }
    if (this.#search.value !== selection.search) this.#search.value = selection.search;
    byId('matched').textContent = this.#describeMatches();
    this.#drawSummary();
  }

  #describeMatches() {
    const { analysis } = this;
    const { selection, matches } = analysis;
    if (!matches) return selection.search === '' ? '' : 'not a valid pattern';
    const { functions, matched } = analysis;
    const found = matches.filter((is, fn) => is && hasCost(amountIn(functions, 'inclusive', fn)));
    if (found.length === 0) return 'no match';
    return `${share(matched, analysis)} in ${countOf(found.length, 'function')}`;
  }

  /** The total, and a button that lifts each restriction. */
  #drawSummary() {
    const { analysis, page } = this;
    const { data, event, total, span, selection, isCompared, isNarrowed } = analysis;
    const { threads } = selection;
    /** @type {(key: 'span' | 'threads', text: string) => HTMLElement} */
    const makeChip = (key, text) => {
      const chip = makeButton('.chip', key, () => page.change({ [key]: [] }), text);
      chip.title = key === 'span' ? 'Show all of the time' : 'Show all threads';
      return chip;
    };
    const all = { after: event.after.total, before: event.before?.total ?? 0 };
    const names = threads.length === 1 && data.threads[threads[0]].name;
    fill(byId('summary'), [
      make('b', { id: 'total', title: exactly(total, event) }, quantities(total, event)),
      isCompared && make('b', {}, `(${share(total, analysis)})`),
      isNarrowed && make('span', {}, `of ${quantities(all, event)}`),
      make('span', {}, event.name),
      span.length > 0 &&
        makeChip('span', span.map((edge) => duration(edge * data.bucketNanos)).join(' to ')),
      threads.length > 0 && makeChip('threads', names || countOf(threads.length, 'thread')),
    ]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.altKey || event.metaKey || event.target === this.#events) return;
    const view = VIEWS[Number(event.key) - 1];
    if (event.key === 'Escape') {
      this.#stepBack();
    } else if (event.target === this.#search) {
      return;
    } else if (event.key === '/') {
      this.#search.focus();
      this.#search.select();
    } else if (view) {
      this.page.change({ view });
      byId(`${view}-tab`).focus();
    } else {
      return;
    }
    event.preventDefault();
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
