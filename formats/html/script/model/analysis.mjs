/** @import {Amount, Costs} from './costs.mjs' */
/** @import {PageData} from './data.mjs' */
/** @import {Choices} from './selection.mjs' */
/** @import {Tally} from './tallies.mjs' */
/** @import {Tree} from './tree.mjs' */
import { ArcSums, withinFunctions } from './arcs.mjs';
import { allCalls } from './calls.mjs';
import { Catalogue } from './catalogue.mjs';
import { addCosts, hasCost, noAmount, rowsInSpan, spreadCosts } from './costs.mjs';
import { NONE } from './data.mjs';
import { Flames } from './flames.mjs';
import { StepCache } from './cache.mjs';
import { chanceExplains } from './noise.mjs';
import { amountIn, tallyByKey } from './tallies.mjs';
import { hideFrames } from './tree.mjs';

/**
 * @typedef {object} Basis What sums are taken over: the stacks, or the arcs of a call graph.
 * @property {Tree} tree
 * @property {Costs} costs
 * @property {Float64Array | null} counts How often arcs were taken, as running sums like the costs.
 */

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

  /** Whether the base has nothing of what is selected, so that changes are no share of anything. */
  get isNew() {
    return this.isCompared && this.total.before === 0;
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

  /**
   * A function's name, and then ever shorter ones for narrow boxes.
   * @param {number} fn
   */
  labelsOf(fn) {
    const { name, labels } = this.data.code.functions;
    return [...new Set([this.names[fn], name[fn], ...labels[fn]])];
  }

  /**
   * The longest of those with at most this many letters, or else the shortest.
   * @type {(fn: number, letters: number) => string}
   */
  labelOf(fn, letters) {
    const labels = this.labelsOf(fn);
    return labels.find(({ length }) => length <= letters) ?? labels[labels.length - 1];
  }

  /** The cost of each row within the span, whatever its thread. */
  get rows() {
    const { event, span } = this;
    return this.#cache.get('rows', [event, span.join()], () => rowsInSpan(event, span));
  }

  /** Which the flame graph and the lanes show. Those of a call graph are estimates. */
  get stacks() {
    return this.#basis('stacks', false, this.selection);
  }

  /** Arcs cannot tell which of the user's functions a library's cost belongs to. */
  get usesArcs() {
    return this.data.arcs !== null && !this.selection.mine;
  }

  /** Which all other views show. */
  get basis() {
    return this.usesArcs ? this.#basis('arcs', true, this.selection) : this.stacks;
  }

  /** For machine code, which the switches do not change. */
  get unhidden() {
    const { inlined, mine } = this.selection;
    if (inlined && !mine) return this.basis;
    return this.#basis('unhidden', this.data.arcs !== null, { inlined: true, mine: false });
  }

  /** @type {(name: string, ofArcs: boolean, shown: {inlined: boolean, mine: boolean}) => Basis} */
  #basis(name, ofArcs, { inlined, mine }) {
    const { data, event } = this;
    const { nodes, rows } = ofArcs && data.arcs ? data.arcs : data;
    const tree = this.#cache.get(`${name} tree`, [inlined, mine], () => {
      const { places, functions } = data.code;
      /** @param {number} fn */
      const isMine = (fn) => functions.family[fn] === 'your code' || functions.isMark[fn] === 1;
      const kept = places.function.map(
        (fn, place) => (inlined || !places.inlined[place]) && (!mine || isMine(fn)),
      );
      return hideFrames(nodes, kept);
    });
    const after = ofArcs ? event.after.arcRows : this.rows;
    const before = ofArcs ? event.before?.arcRows : event.before?.rows;
    const calls = ofArcs && data.arcs?.rows.calls;
    const { threads } = this.selection;
    return this.#cache.get(name, [tree, after, threads.join()], () => ({
      tree,
      costs: spreadCosts(rows, tree, after, before, threads),
      counts: calls ? spreadCosts(rows, tree, calls, undefined, threads).after : null,
    }));
  }

  /** @returns {Amount} */
  get total() {
    const { costs } = this.stacks;
    return this.#cache.get('total', [costs], () =>
      addCosts(noAmount(), costs, 0, costs.after.length - 1),
    );
  }

  /** What 100% is: in a comparison the base's total, unless that is zero. */
  get whole() {
    if (!this.isNarrowed) return this.event.whole;
    const { weight } = this.stacks.costs;
    return Math.abs(this.total.before) || weight[weight.length - 1];
  }

  get flames() {
    const { tree, costs } = this.stacks;
    const { inverted } = this.selection;
    return this.#cache.get(
      'flames',
      [costs, inverted],
      () => new Flames(this.data.code, tree, costs, inverted),
    );
  }

  /** Null unless the basis is arcs. */
  get arcSums() {
    if (!this.usesArcs) return null;
    return this.#cache.get('arcSums', [this.basis], () => new ArcSums(this.data.code, this.basis));
  }

  get functions() {
    const { places, functions } = this.data.code;
    return (
      this.arcSums?.functions ?? this.#tally('functions', places.function, functions.name.length)
    );
  }

  get lines() {
    const { code } = this.data;
    const tally = this.#tally('lines', code.places.line, code.lines.file.length);
    if (!this.usesArcs) return tally;
    return this.#cache.get('arcLines', [tally], () => withinFunctions(code, tally, this.functions));
  }

  get files() {
    const { tree, costs } = this.basis;
    return this.#cache.get('files', [costs], () =>
      tallyByKey(tree, costs, this.catalogue.fileOfPlace, this.data.code.files.length),
    );
  }

  get calls() {
    return this.#cache.get('calls', [this.basis], () => allCalls(this.data.code, this.basis));
  }

  /**
   * Arcs count a recursive call at each depth. So a part of a function's cost is held to all of it.
   * @param {Amount} amount
   * @param {number} fn
   * @returns {Amount}
   */
  within(amount, fn) {
    if (!this.usesArcs) return amount;
    const most = amountIn(this.functions, 'inclusive', fn);
    const held = (/** @type {keyof Amount} */ side) =>
      most[side] > 0 ? Math.min(amount[side], most[side]) : amount[side];
    return { after: held('after'), before: held('before') };
  }

  /** Only the event that the page starts with has the terms for that. */
  get judgesNoise() {
    return this.data.comparison !== null && this.selection.event === this.data.firstEvent;
  }

  /**
   * Whether chance could explain a change in some part of a function's cost.
   * @param {Amount} amount
   * @param {number} fn NONE for a part that is no function's.
   * @param {'self' | 'inclusive'} kind
   */
  isNoise(amount, fn = NONE, kind = 'inclusive') {
    const { comparison } = this.data;
    if (!comparison || !this.judgesNoise || amount.after === amount.before) return false;
    return chanceExplains(comparison.terms, amount, comparison.spreads[kind][fn] ?? 0);
  }

  /** By function, whether the search finds it. Null without a search, or with a bad pattern. */
  get matches() {
    const { names } = this;
    const search = this.selection.search.trim();
    return this.#cache.get('matches', [names, search], () => {
      const finds = search === '' ? null : matcherFor(search);
      return finds && names.map((_, fn) => this.labelsOf(fn).some(finds));
    });
  }

  /** The matches that have a cost, the costliest first. */
  get found() {
    const { matches, functions } = this;
    return this.#cache.get('found', [matches, functions], () => {
      /** @param {number} fn */
      const amountOf = (fn) => amountIn(functions, 'inclusive', fn);
      /** @param {number} fn */
      const sizeOf = (fn) => Math.abs(amountOf(fn).after) + Math.abs(amountOf(fn).before);
      return [...(matches ?? []).keys()]
        .filter((fn) => matches?.[fn] && hasCost(amountOf(fn)))
        .sort((a, b) => sizeOf(b) - sizeOf(a));
    });
  }

  /** The cost of the stacks that hold a match. */
  get matched() {
    const { matches, stacks, found } = this;
    if (found.length === 1) return amountIn(this.functions, 'inclusive', found[0]);
    return this.#cache.get('matched', [matches, stacks], () => {
      const keys = this.data.code.places.function.map((fn) => (matches?.[fn] ? 0 : NONE));
      return amountIn(tallyByKey(stacks.tree, stacks.costs, keys, 1), 'inclusive', 0);
    });
  }

  /**
   * For the whole of a profile with stacks, these are the exact sums that writer.cpp wrote.
   * @param {'functions' | 'lines'} name
   * @param {number[]} keys
   * @param {number} keyCount
   * @returns {Tally}
   */
  #tally(name, keys, keyCount) {
    const { tree, costs } = this.basis;
    return this.#cache.get(name, [costs], () => {
      if (this.usesArcs || this.isNarrowed || this.selection.mine || !this.selection.inlined) {
        return tallyByKey(tree, costs, keys, keyCount);
      }
      return { after: this.event.after[name], before: this.event.before?.[name] ?? null };
    });
  }
}

/**
 * A search is plain text that ignores case, since names are full of brackets, or a /pattern/ with
 * any flags.
 * @param {string} search
 * @returns {((name: string) => boolean) | null}
 */
function matcherFor(search) {
  const [, pattern, flags] = /^\/(.+)\/([gimsu]*)$/.exec(search) ?? [];
  if (pattern === undefined) {
    const text = search.toLowerCase();
    return (name) => name.toLowerCase().includes(text);
  }
  try {
    const expression = new RegExp(pattern, flags);
    return (name) => name.search(expression) >= 0;
  } catch {
    return null;
  }
}
