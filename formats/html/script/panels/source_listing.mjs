// The source view: one file's lines with their costs, and the machine code beside them.
/** @import {Page} from '../parts/page.mjs' */
/** @import {Scale} from '../parts/figures.mjs' */
import { hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { functionAtLine, hotSpots, linesOfFunction } from '../model/hot_spots.mjs';
import { StepCache } from '../model/cache.mjs';
import { amountIn } from '../model/tallies.mjs';
import {
  byId,
  fill,
  inputById,
  make,
  makeButton,
  moveFocusByArrows,
  scrollWithin,
  setTabStop,
} from '../parts/dom.mjs';
import { absenceOf, makeShare, scaleOfLaterRun } from '../parts/figures.mjs';
import { highlighted } from '../parts/syntax.mjs';
import { costWord, countOf, share } from '../parts/wording.mjs';
import { MachineListing } from './machine_listing.mjs';

/** Lines without a cost that are shown on either side of one that has a cost. */
const NEARBY_LINES = 6;
/** How many of the costliest places are searched for one with a line. */
const MOST_TRIED_SPOTS = 8;

/**
 * @typedef {{number: number, text: string, line: number}} Listed `line` is NONE if it has neither
 *     a cost nor machine code.
 */

export class SourceListing {
  #cache = new StepCache();
  #body = byId('source-rows');
  #chooser = inputById('source-file');
  /** The function that is shown, whether the reader chose it or not. */
  #fn = NONE;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    this.#chooser.addEventListener('change', () => {
      const { inclusive } = this.analysis.lines.after;
      const lines = this.#costlyLines(Number(this.#chooser.value));
      this.#choose(lines.reduce((best, line) => (inclusive[line] > inclusive[best] ? line : best)));
    });
    moveFocusByArrows(this.#body);
    this.machineListing = new MachineListing(page);
    const box = inputById('machine');
    box.addEventListener('change', () => page.change({ machine: box.checked }));
  }

  draw() {
    const { analysis } = this;
    const { selection, basis, data } = analysis;
    if (selection.view !== 'source') return;
    const { fn, line } = this.#cache.get('subject', [basis, selection.fn, selection.line], () =>
      this.#subject(),
    );
    this.#fn = fn;
    const file = data.code.lines.file[line] ?? NONE;
    // An instruction without a line marks none, but the file stays.
    const marked = selection.instruction !== NONE && selection.line === NONE ? NONE : line;
    this.#cache.get('files', [basis], () => this.#listFiles());
    this.#chooser.value = String(file);
    byId('source-guide').textContent = this.#guide(fn, file);
    byId('source-path').textContent = byId('source-path').title = data.code.files[file] ?? '';
    byId('source-window').hidden = file === NONE;
    const findRow = () => this.#body.querySelector(`[data-line="${line}"]`);
    const drawRows = () => fill(this.#body, this.#makeRows(this.#listed(file, line), line));
    this.#cache.get('rows', [basis, file], drawRows);
    if (file !== NONE && !findRow()) drawRows();
    this.machineListing.show({ fn, line: marked, file });

    for (const row of this.#body.querySelectorAll('tr')) {
      row.setAttribute('aria-current', String(row.dataset.line === String(marked)));
    }
    const row = findRow();
    if (!row) return;
    setTabStop(this.#body, row.querySelector('button'));
    scrollWithin(byId('source-window'), row);
  }

  /**
   * The function and the line that were chosen, or else the costliest. The line is NONE if the
   * function has none with a cost, and the function is NONE if nothing has a cost.
   */
  #subject() {
    const { analysis } = this;
    const { selection, functions } = analysis;
    if (analysis.stacks.costs.weight.at(-1) === 0) return { fn: NONE, line: NONE };
    /** @param {number} owner */
    const costliestLineOf = (owner) => linesOfFunction(analysis, owner)[0]?.line ?? NONE;
    let { fn, line } = selection;
    if (fn === NONE && line !== NONE) fn = functionAtLine(analysis, line);
    if (fn === NONE) {
      for (const spot of hotSpots(analysis).slice(0, MOST_TRIED_SPOTS)) {
        line = spot.line === NONE ? costliestLineOf(spot.fn) : spot.line;
        if (fn === NONE || line !== NONE) fn = spot.fn;
        if (line !== NONE) break;
      }
    }
    if (fn === NONE || amountIn(functions, 'inclusive', fn).after === 0) return { fn, line: NONE };
    return { fn, line: line === NONE ? costliestLineOf(fn) : line };
  }

  /** @param {number} line */
  #choose(line) {
    const hasOwnCost = this.analysis.lines.after.inclusive[line] !== 0;
    this.page.change({ line, fn: hasOwnCost ? functionAtLine(this.analysis, line) : this.#fn });
  }

  /** @param {number} file */
  #costlyLines(file) {
    const { inclusive } = this.analysis.lines.after;
    const files = this.analysis.data.code.lines.file;
    return [...files.keys()].filter((line) => files[line] === file && inclusive[line] !== 0);
  }

  #listFiles() {
    const { data, catalogue, files, usesArcs } = this.analysis;
    // Arcs would count the calls within a file again.
    const costs = files.after[usesArcs ? 'self' : 'inclusive'];
    const scale = scaleOfLaterRun(this.analysis);
    const order = [...data.code.files.keys()]
      .filter((file) => files.after.inclusive[file] !== 0)
      .sort((a, b) => Math.abs(costs[b]) - Math.abs(costs[a]));
    /** @param {number} file */
    const makeOption = (file) => {
      const cost = share({ after: costs[file], before: 0 }, scale) + (usesArcs ? ' self' : '');
      return make('option', { value: String(file) }, `${catalogue.fileNames[file]} (${cost})`);
    };
    const groups = [true, false].map((isOwn) => {
      const members = order.filter((file) => catalogue.ownFiles.has(file) === isOwn);
      const group = make('optgroup', { label: isOwn ? 'Your code' : 'Files' });
      return members.length > 0 && fill(group, members.map(makeOption));
    });
    fill(this.#chooser, groups).hidden = order.length === 0;
  }

  /** @param {number} fn */
  #whyNoLines(fn) {
    const { analysis } = this;
    const { catalogue, data, names, functions } = analysis;
    const amount = amountIn(functions, 'inclusive', fn);
    if (fn === NONE || !hasCost(amount)) return absenceOf(analysis, fn);
    const name = names[fn];
    if (amount.after === 0) return `${name} has no cost in the later run, whose lines are shown.`;
    if (data.code.functions.isMark[fn]) return `${name} stands for no code, so it has no lines.`;
    if (data.code.lines.file.length === 0) {
      return 'No source lines are known here. They come from debug information: build with -g.';
    }
    const lacking = catalogue.moduleOf(fn) || 'its binary';
    return `No source lines are known for ${name}. They need debug information for ${lacking}.`;
  }

  /** @type {(fn: number, file: number) => string} */
  #guide(fn, file) {
    const { catalogue, event, isCompared } = this.analysis;
    if (file === NONE) return this.#whyNoLines(fn);
    const source = catalogue.sources.get(file);
    return [
      `Self is the ${costWord(event)} of a line's own code, and inclusive adds all that it calls.`,
      isCompared && 'These are the costs of the later run, since lines move between builds.',
      !source && "The page does not hold this file's text, so only its line numbers are listed.",
      source?.withheld && `Only line numbers are listed for this file: ${source.withheld}.`,
    ]
      .filter(Boolean)
      .join(' ');
  }

  /**
   * The lines that have a text or a cost, and the chosen one, in order.
   * @param {number} file
   * @param {number} chosen
   */
  #listed(file, chosen) {
    /** @type {Map<number, Listed>} */
    const byNumber = new Map();
    const source = this.analysis.catalogue.sources.get(file);
    source?.number.forEach((number, index) => {
      byNumber.set(number, { number, text: source.text[index], line: NONE });
    });
    const { lines, machine } = this.analysis.data.code;
    const compiled = machine.chains.line.filter(
      (line) => lines.file[line] === file && (line === chosen || byNumber.has(lines.number[line])),
    );
    for (const line of new Set([...this.#costlyLines(file), ...compiled])) {
      const number = lines.number[line];
      byNumber.set(number, { number, text: byNumber.get(number)?.text ?? '', line });
    }
    return [...byNumber.values()].sort((a, b) => a.number - b.number);
  }

  /**
   * A long stretch without a cost is collapsed into one row, which expands it when clicked.
   * @param {Listed[]} listed
   * @param {number} chosen
   */
  #makeRows(listed, chosen) {
    const { inclusive } = this.analysis.lines.after;
    const isShown = (/** @type {Listed} */ { line }) =>
      line !== NONE && (line === chosen || inclusive[line] !== 0);
    const scale = scaleOfLaterRun(this.analysis);
    /** @type {(from: number, to: number) => HTMLElement[]} */
    const stretch = (from, to) =>
      listed.slice(from, to).map((entry, index) => {
        const follows = entry.number === (listed[from + index - 1]?.number ?? 0) + 1;
        return this.#makeRow(entry, scale, follows);
      });
    const rows = [];
    let shown = 0;
    const costly = [...listed.keys()].filter((index) => isShown(listed[index]));
    for (const next of [...costly, listed.length + NEARBY_LINES]) {
      const from = Math.min(shown === 0 ? 0 : shown + NEARBY_LINES, next);
      const to = next - NEARBY_LINES;
      if (to - from > NEARBY_LINES) {
        rows.push(
          ...stretch(shown, from),
          makeFold(to - from, () => stretch(from, to)),
        );
        shown = to;
      }
      rows.push(...stretch(shown, next + 1));
      shown = next + 1;
    }
    return rows;
  }

  /** @type {(entry: Listed, scale: Scale, follows: boolean) => HTMLElement} */
  #makeRow({ number, text, line }, scale, follows) {
    const sums = this.analysis.lines.after;
    const figures = /** @type {const} */ (['self', 'inclusive']).map((kind) => {
      const amount = { after: sums[kind][line] ?? 0, before: 0 };
      return make(`td.figure.${kind}`, {}, amount.after !== 0 && makeShare(amount, scale));
    });
    const choose = () => this.#choose(line);
    const label = String(number);
    const button = line !== NONE && makeButton('', `line ${line}`, choose, label);
    if (button) button.tabIndex = -1;
    const row = make(
      follows ? 'tr' : 'tr.after-gap',
      {},
      ...figures,
      make('td.number', {}, button || label),
      make('td.code', {}, ...highlighted(text)),
    );
    if (line === NONE) return row;
    row.dataset.line = String(line);
    row.addEventListener('click', choose);
    return row;
  }
}

/**
 * @param {number} count
 * @param {() => HTMLElement[]} makeRows
 */
function makeFold(count, makeRows) {
  const open = () => {
    const body = /** @type {HTMLElement} */ (fold.parentElement);
    const buttons = [...body.querySelectorAll('button')];
    const index = buttons.findIndex((each) => each === button);
    const neighbour = buttons[index - 1] ?? buttons[index + 1];
    for (const row of makeRows()) fold.before(row);
    fold.remove();
    setTabStop(body, neighbour);
    neighbour?.focus({ preventScroll: true });
  };
  const button = makeButton('.link', 'fold', open, `Show ${countOf(count, 'line')} without cost`);
  button.tabIndex = -1;
  const fold = make('tr.fold', {}, make('td', { colspan: '3' }), make('td', {}, button));
  return fold;
}
