// A row for each thread: its share, and its activity over time. A lane is three coloured layers,
// each clipped to the outline of its costs, so a change of size or theme needs no redrawing.
/** @import {Page} from '../parts/page.mjs' */
import { activityOfThreads, threadAmounts } from '../model/activity.mjs';
import { NONE } from '../model/data.mjs';
import { StepCache } from '../model/cache.mjs';
import { byId, fill, make, makeButton, moveFocusByArrows, setTabStop } from '../parts/dom.mjs';
import { makeShare, makeTags, noveltyOf } from '../parts/figures.mjs';
import { countOf } from '../parts/wording.mjs';

const LANES_AT_A_TIME = 32;

export class ThreadLanes {
  #cache = new StepCache();
  /** @type {{row: HTMLElement, button: HTMLElement, figure: HTMLElement, lane: HTMLElement}[]} */
  #rows = [];

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    byId('more-threads').addEventListener('click', () => {
      const first = this.#rows.length;
      this.#addRows(first + LANES_AT_A_TIME);
      this.draw();
      setTabStop(byId('lanes'), this.#rows[first].button);
      this.#rows[first].button.focus();
    });
    moveFocusByArrows(byId('lanes'));
    byId('activity').classList.toggle('merged', page.analysis.data.about.inputs.length > 1);
  }

  draw() {
    const { analysis } = this;
    const { data, event, selection, rows, stacks, matches } = analysis;
    byId('activity').hidden = !event.moments && data.threads.length < 2;
    byId('activity').classList.toggle('timeless', !event.moments);
    this.#addRows(selection.threads.reduce((most, id) => Math.max(most, id + 1), LANES_AT_A_TIME));
    const count = this.#rows.length;
    this.#rows.forEach(({ row, button }, thread) => {
      const isChosen = selection.threads.includes(thread);
      button.setAttribute('aria-pressed', String(isChosen));
      row.classList.toggle('left-out', selection.threads.length > 0 && !isChosen);
    });
    this.#cache.get('shares', [rows, count], () => this.#drawShares());
    if (!event.moments) return;
    const inputs = [event, stacks.tree, count, matches ?? selection.fn];
    this.#cache.get('lanes', inputs, () => this.#drawLanes());
  }

  /** @param {number} count */
  #addRows(count) {
    const { data, catalogue } = this.analysis;
    const { threads } = data;
    for (let thread = this.#rows.length; thread < Math.min(count, threads.length); ++thread) {
      const { name, detail, hasNamesake } = catalogue.describeThread(thread);
      const label = [make('span.name', {}, name), make('span.quiet', {}, detail)];
      const button = makeButton(
        hasNamesake ? '.thread.namesakes' : '.thread',
        `thread ${thread}`,
        () => this.#toggle(thread),
        ...label,
      );
      button.title = `${name} ${detail}`.trim();
      button.tabIndex = thread === 0 ? 0 : -1;
      const figure = make('div.named');
      const lane = make('div.lane', {}, make('i.all'), make('i.running'), make('i.marked'));
      const row = make('li', {}, button, figure, lane);
      byId('lanes').append(row);
      this.#rows.push({ row, button, figure, lane });
    }
    const left = threads.length - this.#rows.length;
    byId('more-threads').hidden = left === 0;
    byId('more-threads').textContent = countOf(left, 'more thread');
  }

  /** @param {number} thread */
  #toggle(thread) {
    const threads = new Set(this.analysis.selection.threads);
    if (!threads.delete(thread)) threads.add(thread);
    this.page.change({ threads: [...threads].sort((a, b) => a - b) });
  }

  /** Shares are of all threads, so that they do not change while the reader chooses threads. */
  #drawShares() {
    const { analysis } = this;
    const { event, isCompared, span } = analysis;
    const amounts = threadAmounts(analysis);
    const inSpan = amounts.reduce((sum, { after }) => sum + Math.abs(after), 0);
    const scale = { whole: span.length > 0 ? inSpan : event.whole, event, isCompared };
    this.#rows.forEach(({ figure }, thread) => {
      const amount = amounts[thread];
      const part = makeShare(amount, scale, analysis.isNoise(amount));
      fill(figure, [part, ...makeTags(noveltyOf(amount, scale))]);
    });
  }

  #drawLanes() {
    const { matches, selection } = this.analysis;
    const chosen = selection.fn;
    /** @param {number} fn */
    const isMarked = (fn) => (matches ? matches[fn] : fn === chosen);
    const hasMarks = matches !== null || chosen !== NONE;
    const lanes = activityOfThreads(this.analysis, this.#rows.length, hasMarks ? isMarked : null);
    const peak = lanes.reduce((most, { all }) => Math.max(most, ...all), 0);
    lanes.forEach(({ all, running, marked }, thread) => {
      const layers = this.#rows[thread].lane.querySelectorAll('i');
      [all, running, marked].forEach((costs, index) => {
        layers[index].style.clipPath = outlineOf(costs, peak);
      });
    });
  }
}

/**
 * A bar for each bucket. The least cost is still visible.
 * @param {Float64Array} costs
 * @param {number} peak
 */
function outlineOf(costs, peak) {
  const leastHeight = 7;
  const points = ['0 100%'];
  let level = 100;
  for (let bucket = 0; bucket <= costs.length; ++bucket) {
    const height = costs[bucket] > 0 ? Math.max((100 * costs[bucket]) / peak, leastHeight) : 0;
    const next = Math.round(100 - height);
    if (next === level) continue;
    const x = ((100 * bucket) / costs.length).toFixed(2);
    points.push(`${x}% ${level}%`, `${x}% ${next}%`);
    level = next;
  }
  return `polygon(${points.join()})`;
}
