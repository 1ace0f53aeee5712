/** @import {Page} from '../parts/page.mjs' */
/** @import {Scale} from '../parts/figures.mjs' */
import { baseName } from '../model/catalogue.mjs';
import { NONE } from '../model/data.mjs';
import { functionAtLine, hotSpots, linesOfFunction } from '../model/hot_spots.mjs';
import { StepCache } from '../model/cache.mjs';
import { byId, fill, inputById, make, makeButton, moveFocusByArrows } from '../parts/dom.mjs';
import { makeShare, scaleOfLaterRun } from '../parts/figures.mjs';
import { highlighted } from '../parts/syntax.mjs';
import { costWord, countOf, share } from '../parts/wording.mjs';

/** Lines without a cost that are shown on either side of one that has a cost. */
const NEARBY_LINES = 6;

/** @typedef {{number: number, text: string, line: number}} Listed `line` is NONE without a cost. */

export class SourceListing {
  #cache = new StepCache();
  #body = byId('source-rows');
  #chooser = inputById('source-file');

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
  }

  draw() {
    const { analysis } = this;
    if (analysis.selection.view !== 'source') return;
    const line = this.#chosenLine();
    const file = analysis.data.code.lines.file[line] ?? NONE;
    this.#cache.get('files', [analysis.costs], () => this.#listFiles());
    this.#chooser.value = String(file);
    this.#cache.get('rows', [analysis.costs, file], () => {
      byId('source-guide').textContent = this.#guide(file);
      byId('source-path').textContent = analysis.data.code.files[file] ?? '';
      byId('source-table').hidden = file === NONE;
      fill(this.#body, this.#makeRows(this.#listed(file)));
    });

    const { top, bottom } = byId('source-window').getBoundingClientRect();
    for (const row of this.#body.querySelectorAll('tr')) {
      const isChosen = row.dataset.line === String(line);
      row.setAttribute('aria-current', String(isChosen));
      if (!isChosen) continue;
      const box = row.getBoundingClientRect();
      if (box.top > top + box.height && box.bottom < bottom) continue;
      byId('source-window').scrollTop += box.top - (2 * top + bottom) / 3;
    }
  }

  /** The one that was chosen, or else the costliest of the chosen function or of all. */
  #chosenLine() {
    const { analysis } = this;
    const { line, fn } = analysis.selection;
    if (line !== NONE) return line;
    return this.#cache.get('line', [analysis.costs, fn], () => {
      const { inclusive } = analysis.lines.after;
      const items = fn === NONE ? [] : linesOfFunction(analysis, fn);
      const spots = items.length > 0 ? items : hotSpots(analysis);
      const best = spots.find((spot) => spot.line !== NONE)?.line;
      const ofTop =
        best ?? (spots.length > 0 ? linesOfFunction(analysis, spots[0].fn)[0]?.line : undefined);
      return ofTop ?? Array.from(inclusive).findIndex((cost) => cost !== 0);
    });
  }

  /** @param {number} line */
  #choose(line) {
    this.page.change({ line, fn: functionAtLine(this.analysis, line) });
  }

  /** @param {number} file */
  #costlyLines(file) {
    const { inclusive } = this.analysis.lines.after;
    const files = this.analysis.data.code.lines.file;
    return [...files.keys()].filter((line) => files[line] === file && inclusive[line] !== 0);
  }

  #listFiles() {
    const { data, catalogue, files } = this.analysis;
    const { inclusive } = files.after;
    const scale = scaleOfLaterRun(this.analysis);
    const order = [...data.code.files.keys()]
      .filter((file) => inclusive[file] !== 0)
      .sort((a, b) => inclusive[b] - inclusive[a]);
    /** @param {number} file */
    const makeOption = (file) => {
      const cost = share({ after: inclusive[file], before: 0 }, scale);
      return make(
        'option',
        { value: String(file) },
        `${baseName(data.code.files[file])} (${cost})`,
      );
    };
    const groups = [true, false].map((isOwn) => {
      const members = order.filter((file) => catalogue.ownFiles.has(file) === isOwn);
      const group = make('optgroup', { label: isOwn ? 'Your code' : 'Files' });
      return members.length > 0 && fill(group, members.map(makeOption));
    });
    fill(this.#chooser, groups).hidden = order.length === 0;
  }

  /** @param {number} file */
  #guide(file) {
    const { catalogue, event, isCompared } = this.analysis;
    if (file === NONE) {
      return 'No source lines are known here. They come from debug information: build with -g.';
    }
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
   * The lines that have a text or a cost, in order.
   * @param {number} file
   */
  #listed(file) {
    /** @type {Map<number, Listed>} */
    const byNumber = new Map();
    const source = this.analysis.catalogue.sources.get(file);
    source?.number.forEach((number, index) => {
      byNumber.set(number, { number, text: source.text[index], line: NONE });
    });
    for (const line of this.#costlyLines(file)) {
      const number = this.analysis.data.code.lines.number[line];
      byNumber.set(number, { number, text: byNumber.get(number)?.text ?? '', line });
    }
    return [...byNumber.values()].sort((a, b) => a.number - b.number);
  }

  /**
   * A long stretch without a cost is collapsed into one row, which expands it when clicked.
   * @param {Listed[]} listed
   */
  #makeRows(listed) {
    const scale = scaleOfLaterRun(this.analysis);
    /** @type {(from: number, to: number) => HTMLElement[]} */
    const stretch = (from, to) =>
      listed.slice(from, to).map((entry, index) => {
        const follows = entry.number === (listed[from + index - 1]?.number ?? 0) + 1;
        return this.#makeRow(entry, scale, follows);
      });
    const rows = [];
    let shown = 0;
    const costly = [...listed.keys()].filter((index) => listed[index].line !== NONE);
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
    const row = make(
      follows ? 'tr' : 'tr.after-gap',
      {},
      ...figures,
      make('td.number', {}, line === NONE ? label : makeButton('', `line ${line}`, choose, label)),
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
    for (const row of makeRows()) fold.before(row);
    fold.remove();
  };
  const button = makeButton('.link', 'fold', open, `Show ${countOf(count, 'line')} without cost`);
  const fold = make('tr.fold', {}, make('td', { colspan: '3' }), make('td', {}, button));
  return fold;
}
