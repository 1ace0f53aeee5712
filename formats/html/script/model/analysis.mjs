/** @import {Amount} from './costs.mjs' */
/** @import {PageData} from './data.mjs' */
/** @import {Choices} from './selection.mjs' */
/** @import {Tally} from './tallies.mjs' */
import { Catalogue } from './catalogue.mjs';
import { addCosts, noAmount, rowsInSpan, spreadCosts } from './costs.mjs';
import { NONE } from './data.mjs';
import { Flames } from './flames.mjs';
import { StepCache } from './cache.mjs';
import { amountIn, tallyByKey } from './tallies.mjs';
import { hideFrames } from './tree.mjs';

/** The profile under the current selection. Each part is worked out when it is first needed. */
export class Analysis {
  #cache = new StepCache();

  /**
   * @param {PageData} data
   * @param {Choices} selection
   */
  constructor(data, selection) {
    this.data = data;
    this.catalogue = new Catalogue(data);
    this.selection = selection;
  }

  get event() {
    return this.data.events[this.selection.event];
  }

  get isCompared() {
    return this.event.before !== null;
  }

  /** Empty if all of the time is selected, or the event has no times. */
  get span() {
    return this.event.moments ? this.selection.span : [];
  }

  get isNarrowed() {
    return this.span.length > 0 || this.selection.threads.length > 0;
  }

  get names() {
    const { name, fullName } = this.data.code.functions;
    const { full } = this.selection;
    return this.#cache.get('names', [full], () =>
      full ? name.map((readable, fn) => fullName[fn] || readable) : name,
    );
  }

  get tree() {
    const { inlined, mine } = this.selection;
    return this.#cache.get('tree', [inlined, mine], () => {
      const { places, functions } = this.data.code;
      /** @param {number} fn */
      const isMine = (fn) => functions.family[fn] === 'your code' || functions.isMark[fn] === 1;
      const kept = places.function.map(
        (fn, place) => (inlined || !places.inlined[place]) && (!mine || isMine(fn)),
      );
      return hideFrames(this.data.nodes, kept);
    });
  }

  /** The cost of each row within the span, whatever its thread. */
  get rows() {
    const { event, span } = this;
    return this.#cache.get('rows', [event, span.join()], () => rowsInSpan(event, span));
  }

  get costs() {
    const { tree, rows } = this;
    const { threads } = this.selection;
    return this.#cache.get('costs', [tree, rows, threads.join()], () =>
      spreadCosts(this.data, tree, rows, this.event.before?.rows, threads),
    );
  }

  /** @returns {Amount} */
  get total() {
    const { costs } = this;
    return this.#cache.get('total', [costs], () =>
      addCosts(noAmount(), costs, 0, costs.after.length - 1),
    );
  }

  /** What 100% is: in a comparison the base's total, unless that is zero. */
  get whole() {
    if (!this.isNarrowed) return this.event.whole;
    return Math.abs(this.total.before) || this.costs.weight[this.tree.place.length];
  }

  get flames() {
    const { tree, costs } = this;
    const { inverted } = this.selection;
    return this.#cache.get(
      'flames',
      [costs, inverted],
      () => new Flames(this.data.code, tree, costs, inverted),
    );
  }

  get functions() {
    const { places, functions } = this.data.code;
    return this.#tally('functions', places.function, functions.name.length);
  }

  get lines() {
    const { places, lines } = this.data.code;
    return this.#tally('lines', places.line, lines.file.length);
  }

  get files() {
    return this.#cache.get('files', [this.costs], () =>
      tallyByKey(this.tree, this.costs, this.catalogue.fileOfPlace, this.data.code.files.length),
    );
  }

  /** By function, whether the search finds it. Null without a search, or with a bad pattern. */
  get matches() {
    const { names } = this;
    const { search } = this.selection;
    return this.#cache.get('matches', [names, search], () => {
      const finds = search === '' ? null : matcherFor(search);
      return finds && names.map(finds);
    });
  }

  /** The cost of the stacks that hold a match. */
  get matched() {
    const { matches, tree, costs } = this;
    return this.#cache.get('matched', [matches, costs], () => {
      const keys = this.data.code.places.function.map((fn) => (matches?.[fn] ? 0 : NONE));
      return amountIn(tallyByKey(tree, costs, keys, 1), 'inclusive', 0);
    });
  }

  /**
   * For the whole profile, these are the exact sums that writer.cpp wrote.
   * @param {'functions' | 'lines'} name
   * @param {number[]} keys
   * @param {number} keyCount
   * @returns {Tally}
   */
  #tally(name, keys, keyCount) {
    return this.#cache.get(name, [this.costs], () => {
      if (this.isNarrowed || this.selection.mine || !this.selection.inlined) {
        return tallyByKey(this.tree, this.costs, keys, keyCount);
      }
      return { after: this.event.after[name], before: this.event.before?.[name] ?? null };
    });
  }
}

/**
 * A search is plain text that ignores case, since names are full of brackets, or a /pattern/.
 * @param {string} search
 * @returns {((name: string) => boolean) | null}
 */
function matcherFor(search) {
  const pattern = /^\/(.+)\/$/.exec(search)?.[1];
  if (pattern === undefined) {
    const text = search.toLowerCase();
    return (name) => name.toLowerCase().includes(text);
  }
  try {
    const expression = new RegExp(pattern);
    return (name) => expression.test(name);
  } catch {
    return null;
  }
}
