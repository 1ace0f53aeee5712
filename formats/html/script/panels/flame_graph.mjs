// The canvas is only as tall as its window. It stays in place while a spacer scrolls, and the rows
// in sight are painted anew, so the depth of the stacks costs nothing.
/** @import {Box, Placed} from '../model/flames.mjs' */
/** @import {Page} from '../parts/page.mjs' */
import { NONE } from '../model/data.mjs';
import { StepCache } from '../model/cache.mjs';
import { byId, fill } from '../parts/dom.mjs';
import { Painter, ROW_HEIGHT } from '../parts/painter.mjs';
import { flameGuide, labelsOfBox, makeLegend, makeTooltip } from './flame_notes.mjs';

/** A box of this width has room for a few letters. */
const LEGIBLE_WIDTH = 40;

export class FlameGraph {
  #cache = new StepCache();
  #window = byId('flame-window');
  #canvas = /** @type {HTMLCanvasElement} */ (byId('flame-canvas'));
  #tooltip = byId('tooltip');
  /** @type {Placed[][]} */
  #rows = [];
  /**
   * The box that the keys move from.
   * @type {Box | null}
   */
  #cursor = null;
  /**
   * Where the pointer rests on the graph. The boxes may move under it.
   * @type {{clientX: number, clientY: number} | null}
   */
  #pointer = null;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    byId('top-down').addEventListener('click', () => this.#turn(false));
    byId('inverted').addEventListener('click', () => this.#turn(true));
    byId('zoom-out').addEventListener('click', () => page.change({ zoom: [] }));
    this.#canvas.addEventListener('pointermove', (event) => this.#point(event));
    this.#canvas.addEventListener('wheel', (event) => this.#point(event), { passive: true });
    this.#canvas.addEventListener('pointerleave', () => {
      this.#pointer = null;
      if (!this.#cursor) this.#tooltip.hidden = true;
    });
    this.#canvas.addEventListener('click', (event) => {
      // The first click of a double one has zoomed, so the second would hit another box.
      if (event.detail > 1) return;
      this.#cursor = null;
      this.#choose(this.#boxUnder(event));
      this.#paint();
    });
    this.#window.addEventListener('keydown', (event) => this.#press(event));
    this.#window.addEventListener('blur', () => this.#moveCursor(null));
    this.#window.addEventListener('scroll', () => {
      this.#paint();
      if (!this.#cursor) this.#hover();
    });
    new ResizeObserver(() => this.#paint()).observe(this.#window);
  }

  draw() {
    const { analysis } = this;
    const { view, inverted, fn } = analysis.selection;
    this.#tooltip.hidden = true;
    const shown = view === 'flame' ? fn : NONE;
    if (view !== 'flame') {
      this.#pointer = null;
      this.#cache.get('function', [shown], () => {});
      return;
    }
    byId('top-down').setAttribute('aria-pressed', String(!inverted));
    byId('inverted').setAttribute('aria-pressed', String(inverted));
    byId('flame-guide').textContent = flameGuide(analysis);
    this.#cache.get('legend', [this.page.palette, analysis.judgesNoise], () =>
      fill(byId('legend'), makeLegend(analysis, this.page.palette)),
    );
    const zoomed = this.#zoomed;
    this.#cache.get('scroll', [zoomed.depth, zoomed.fn, inverted], () => this.#reveal(zoomed));
    const { matches } = analysis;
    this.#cache.get('matches', [matches], () => {
      if (matches) this.#scrollTo((each) => matches[each], 0);
    });
    this.#cache.get('function', [shown], () => fn !== NONE && this.#revealFunction(fn));
    byId('zoom-out').toggleAttribute('disabled', this.#zoomed.fn === NONE);
    this.#paint();
    this.#hover();
  }

  get #zoomed() {
    const { flames, selection } = this.analysis;
    return this.#cache.get('zoomed', [flames, selection.zoom], () => flames.boxAt(selection.zoom));
  }

  get #rowsInSight() {
    return Math.ceil(this.#window.clientHeight / ROW_HEIGHT) + 1;
  }

  /** @param {number} firstRow */
  #layOut(firstRow) {
    const { flames } = this.analysis;
    const width = this.#window.clientWidth;
    // Each inverted row visits every stack again, so those are added as the reader scrolls.
    const mostRows = flames.inverted ? firstRow + Math.ceil(1.5 * this.#rowsInSight) : Infinity;
    this.#rows = this.#cache.get('rows', [this.#zoomed, width, mostRows], () =>
      flames.layOut(this.#zoomed, width, mostRows),
    );
    byId('flame-spacer').style.height = `${this.#rows.length * ROW_HEIGHT}px`;
  }

  /**
   * Leaves most of the window to what lies under the box.
   * @param {Box} box
   */
  #reveal({ depth }) {
    const callersInSight = 3;
    const offset = depth - this.#window.scrollTop / ROW_HEIGHT;
    if (offset >= 0 && offset < this.#rowsInSight / 3) return;
    this.#layOut(depth);
    this.#window.scrollTop = (depth - callersInSight) * ROW_HEIGHT;
  }

  /**
   * Scrolls to the widest box of the wanted functions, unless one is in sight. Returns whether
   * there is any that is wide enough.
   * @type {(isWanted: (fn: number) => boolean, leastWidth: number) => boolean}
   */
  #scrollTo(isWanted, leastWidth) {
    const { scrollTop, clientHeight } = this.#window;
    this.#layOut(Math.floor(scrollTop / ROW_HEIGHT));
    const found = this.#rows.flatMap((row) =>
      row.filter(({ box, width }) => width >= leastWidth && isWanted(box.fn)),
    );
    const isInSight = found.some(({ box: { depth } }) => {
      const top = depth * ROW_HEIGHT - scrollTop;
      return top >= 0 && top + ROW_HEIGHT <= clientHeight;
    });
    if (found.length > 0 && !isInSight) {
      this.#reveal(found.reduce((best, each) => (each.width > best.width ? each : best)).box);
    }
    return found.length > 0;
  }

  /**
   * If none of its boxes can be read, this zooms in just as far as it takes.
   * @param {number} fn
   */
  #revealFunction(fn) {
    if (this.#scrollTo((each) => each === fn, LEGIBLE_WIDTH)) return;
    const { flames } = this.analysis;
    const box = flames.findBox(fn);
    if (!box) return;
    const mostWeight = (box.weight * this.#window.clientWidth) / (2 * LEGIBLE_WIDTH);
    let zoomed = box;
    while (zoomed.parent && zoomed.parent.weight <= mostWeight) zoomed = zoomed.parent;
    this.page.amend({ zoom: flames.addressOf(zoomed) });
    this.#cache.get('scroll', [zoomed.depth, zoomed.fn, flames.inverted], () => {});
    this.#reveal(box);
  }

  #paint() {
    const { selection, matches } = this.analysis;
    if (selection.view !== 'flame') return;
    this.#layOut(Math.floor(this.#window.scrollTop / ROW_HEIGHT));
    const { scrollTop, clientWidth, clientHeight } = this.#window;
    const looks = [this.page.palette, this.#cursor, matches, selection.fn, selection.full];
    this.#cache.get('paint', [this.#rows, scrollTop, clientHeight, ...looks], () => {
      const height = Math.min(clientHeight, this.#rows.length * ROW_HEIGHT);
      const painter = new Painter(this.#canvas, this.page.palette, clientWidth, height);
      const first = Math.floor(scrollTop / ROW_HEIGHT);
      for (const placed of this.#rows.slice(first, first + this.#rowsInSight).flat()) {
        this.#paintBox(painter, placed, placed.box.depth * ROW_HEIGHT - scrollTop);
      }
    });
  }

  /** @type {(painter: Painter, placed: Placed, y: number) => void} */
  #paintBox(painter, { box, x, width }, y) {
    const { analysis } = this;
    const { matches, selection, isCompared } = analysis;
    const family = analysis.data.code.functions.family[box.fn] ?? 'unknown';
    const isMatch = matches?.[box.fn] ?? false;
    const { palette } = this.page;
    const colour = isCompared
      ? palette.ofChange(box.amount, analysis.isNoise(box.amount, box.fn))
      : isMatch
        ? palette.match
        : palette.ofFamily(family, Math.max(box.fn, 0));
    const look = {
      colour,
      family,
      inlined: 2 * box.inlined > box.weight,
      restored: 2 * box.restored > box.weight,
      faint: matches ? !isMatch : box.depth < this.#zoomed.depth,
      outlined: this.#cursor ? box === this.#cursor : box.fn !== NONE && box.fn === selection.fn,
    };
    painter.box(x, y, width, look, () => labelsOfBox(analysis, box));
  }

  /** @param {boolean} inverted */
  #turn(inverted) {
    if (inverted !== this.analysis.selection.inverted) this.page.change({ inverted, zoom: [] });
  }

  /** @param {Box | undefined} box */
  #choose(box) {
    if (!box) return;
    this.page.change({ zoom: this.analysis.flames.addressOf(box), fn: box.fn, line: NONE });
  }

  /** @param {{clientX: number, clientY: number}} pointer */
  #boxUnder({ clientX, clientY }) {
    const { left, top } = this.#window.getBoundingClientRect();
    const row = this.#rows[Math.floor((clientY - top + this.#window.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ x, width }) => clientX - left >= x && clientX - left < x + width)?.box;
  }

  /**
   * The pointer takes over from the keys.
   * @param {MouseEvent} event
   */
  #point({ clientX, clientY }) {
    this.#pointer = { clientX, clientY };
    this.#cursor = null;
    this.#paint();
    this.#hover();
  }

  #hover() {
    const pointer = this.#pointer;
    const box = pointer ? this.#boxUnder(pointer) : undefined;
    this.#canvas.classList.toggle('over-box', box !== undefined);
    this.#showTooltip(box, pointer?.clientX ?? 0, pointer?.clientY ?? 0);
  }

  /** @type {(box: Box | undefined, x: number, y: number) => void} */
  #showTooltip(box, x, y) {
    const gap = 14;
    const tooltip = this.#tooltip;
    tooltip.hidden = !box;
    if (!box) return;
    this.#cache.get('tooltip', [box, this.analysis.names], () =>
      fill(tooltip, makeTooltip(this.analysis, box)),
    );
    const { offsetWidth, offsetHeight } = tooltip;
    const left = Math.max(Math.min(x + gap, innerWidth - offsetWidth - gap), 0);
    const top = y + gap + offsetHeight < innerHeight ? y + gap : y - 2 * gap - offsetHeight;
    tooltip.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const isThere = this.#cursor && this.#placeOf(this.#cursor);
    const box = isThere && this.#cursor ? this.#cursor : this.#zoomed;
    const row = this.#rows[box.depth];
    const index = row.findIndex((placed) => placed.box === box);
    /** @type {Record<string, Box | null | undefined>} */
    const targets = {
      ArrowUp: box.parent,
      ArrowDown: this.#rows[box.depth + 1]?.find((placed) => placed.box.parent === box)?.box,
      ArrowLeft: row[index - 1]?.box,
      ArrowRight: row[index + 1]?.box,
      Enter: box,
    };
    if (!(event.key in targets) || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (event.key === 'Enter') this.#choose(box);
    this.#moveCursor(targets[event.key] ?? box);
  }

  /** @param {Box} box */
  #placeOf(box) {
    return this.#rows[box.depth]?.find((placed) => placed.box === box);
  }

  /** @param {Box | null} box */
  #moveCursor(box) {
    this.#cursor = box;
    const placed = box && this.#placeOf(box);
    const { scrollTop, clientHeight } = this.#window;
    const bottom = placed ? (placed.box.depth + 1) * ROW_HEIGHT : 0;
    if (placed) {
      this.#window.scrollTop = Math.min(
        Math.max(scrollTop, bottom - clientHeight),
        bottom - ROW_HEIGHT,
      );
    }
    this.#paint();
    const { left, top } = this.#window.getBoundingClientRect();
    this.#showTooltip(
      placed?.box,
      left + (placed?.x ?? 0),
      top + bottom - this.#window.scrollTop - ROW_HEIGHT / 2,
    );
  }
}
