// The call graph around the chosen function. Boxes are buttons, laid over a drawing of the calls.
/** @import {Call, Surroundings} from '../model/calls.mjs' */
/** @import {Point, Route} from '../model/graph_layout.mjs' */
/** @import {Page} from '../parts/page.mjs' */
import { StepCache } from '../model/cache.mjs';
import { surroundingsOf } from '../model/calls.mjs';
import { hasCost } from '../model/costs.mjs';
import { NONE } from '../model/data.mjs';
import { layOutGraph, LOOP_WIDTH } from '../model/graph_layout.mjs';
import { hotSpots } from '../model/hot_spots.mjs';
import { THRESHOLDS } from '../model/selection.mjs';
import { amountIn } from '../model/tallies.mjs';
import { byId, fill, inputById, make, makeButton, makeShape, setTabStop } from '../parts/dom.mjs';
import { absenceOf, markedShare, tagsOf } from '../parts/figures.mjs';
import { fittedLabel } from '../parts/painter.mjs';
import { costWord, exactly, withCommas } from '../parts/wording.mjs';
import { makeLegend } from './flame_notes.mjs';

const GRAPH_BOX_HEIGHT = 42;
const GRAPH_BOX_PADDING = 11;
const GRAPH_LINE_HEIGHT = 13;
const ARROW_LENGTH = 7;
/** The threshold and the most boxes, when the graph is fitted to its window. */
const FITTED = { least: 0.01, mostFunctions: 20 };
const MOST_GRAPH_FUNCTIONS = 40;

export class CallGraph {
  #cache = new StepCache();
  #window = byId('graph-window');
  #sheet = byId('graph');
  #threshold = inputById('threshold');
  #ruler = /** @type {CanvasRenderingContext2D} */ (
    document.createElement('canvas').getContext('2d')
  );
  /** @type {{button: HTMLElement, x: number, y: number, linked: number[]}[]} */
  #boxes = [];

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    const describe = (/** @type {string} */ threshold) =>
      threshold === 'fit' ? 'As many as fit' : threshold === '0' ? 'All' : `From ${threshold}%`;
    fill(this.#threshold, THRESHOLDS.map((value) => make('option', { value }, describe(value))));
    this.#threshold.addEventListener('change', () =>
      page.change({ threshold: this.#threshold.value }),
    );
    this.#sheet.addEventListener('keydown', (event) => this.#press(event));
    // The second click of a double one would hit whichever box has moved under the pointer.
    this.#sheet.addEventListener('click', (event) => event.detail > 1 && event.stopPropagation(), {
      capture: true,
    });
    new ResizeObserver(() => page.redraw(this)).observe(this.#window);
  }

  draw() {
    const { analysis } = this;
    const { view, fn, threshold } = analysis.selection;
    if (view !== 'graph') return;
    const { basis, names, matches } = analysis;
    const { palette } = this.page;
    this.#threshold.value = threshold;
    this.#cache.get('legend', [palette, analysis.judgesNoise], () =>
      fill(byId('graph-legend'), makeLegend(analysis, palette)),
    );
    const width = this.#window.clientWidth;
    this.#cache.get('graph', [basis, names, matches, palette, fn, threshold, width], () =>
      this.#drawAround(fn === NONE ? (hotSpots(analysis)[0]?.fn ?? NONE) : fn, width),
    );
  }

  /** @type {(centre: number, width: number) => void} */
  #drawAround(centre, width) {
    const { analysis } = this;
    const guide = byId('graph-guide');
    if (centre === NONE || !hasCost(amountIn(analysis.functions, 'inclusive', centre))) {
      guide.textContent = absenceOf(analysis, centre);
      fill(this.#sheet, []).hidden = true;
      return;
    }

    const boxOf = remembered((/** @type {number} */ fn) => this.#describeBox(fn, width));
    const labelOf = remembered((/** @type {Call} */ call) => this.#describeCall(call));
    const { after, before } = amountIn(analysis.functions, 'inclusive', centre);
    /** @param {Call} call */
    const strengthOf = (call) => Math.min(call.weight / (Math.abs(after) + Math.abs(before)), 1);
    /** @param {Surroundings} found */
    const layOut = ({ functions, calls }) =>
      layOutGraph(
        functions.map(boxOf),
        calls.map((call) => ({
          from: functions.indexOf(call.caller),
          to: functions.indexOf(call.callee),
          label: labelOf(call),
          strength: strengthOf(call),
        })),
      );
    const { threshold } = analysis.selection;
    const isFitted = threshold === 'fit';
    const found = surroundingsOf(
      analysis,
      centre,
      isFitted ? FITTED.least : Number(threshold) / 100,
      isFitted ? FITTED.mostFunctions : MOST_GRAPH_FUNCTIONS,
      (tried) => !isFitted || layOut(tried).width <= width,
    );
    const layout = layOut(found);

    guide.textContent = this.#guide(found);
    this.#boxes = found.functions.map((fn, index) => {
      const box = boxOf(fn);
      const others = found.calls
        .filter(({ caller, callee }) => caller === fn || callee === fn)
        .sort((a, b) => b.weight - a.weight)
        .map(({ caller, callee }) => found.functions.indexOf(caller === fn ? callee : caller));
      const { x, y } = layout.boxes[index];
      const button = this.#makeBox(fn, box, fn === centre);
      Object.assign(button.style, { left: `${x}px`, top: `${y}px`, width: `${box.width}px` });
      return { button, x: x + box.width / 2, y, linked: others };
    });
    const arrows = found.calls.map((call, index) =>
      this.#makeCall(call, layout.routes[index], labelOf(call).lines, strengthOf(call)),
    );
    const size = { width: String(layout.width), height: String(layout.height) };
    const buttons = this.#boxes.map(({ button }) => button);
    fill(this.#sheet, [makeShape('svg', size, ...arrows), ...buttons]).hidden = false;
    this.#sheet.style.width = `${layout.width}px`;
    setTabStop(this.#sheet, buttons[0]);
    const { x, y } = this.#boxes[0];
    this.#window.scrollTo(x - width / 2, y - 0.35 * this.#window.clientHeight);
  }

  /** @param {Surroundings} found */
  #guide({ isWhole }) {
    const { event, isCompared, usesArcs } = this.analysis;
    const word = costWord(event);
    return [
      isCompared
        ? `Boxes have the change in inclusive and self ${word}, and arrows that of their calls.`
        : `Boxes have their inclusive and self ${word}, and arrows that of their calls.`,
      usesArcs && `× counts calls${isCompared ? ' in the later run' : ''}.`,
      `Click a box to walk ${isWhole ? 'to it' : 'on: not all calls have room here'}.`,
    ]
      .filter(Boolean)
      .join(' ');
  }

  /** @type {(text: string, font: string) => number} */
  #measure(text, font) {
    this.#ruler.font = `${font} ${this.page.palette.fontFamily}`;
    return Math.ceil(this.#ruler.measureText(text).width);
  }

  /**
   * @param {number} fn
   * @param {number} room The width of the window.
   */
  #describeBox(fn, room) {
    const { analysis } = this;
    const [inclusive, self] = /** @type {const} */ (['inclusive', 'self']).map((kind) =>
      markedShare(amountIn(analysis.functions, kind, fn), analysis, fn, kind),
    );
    const figures = [analysis.arcSums?.isBound[fn] ? `≤${inclusive}` : inclusive, `self ${self}`];
    const ofFigures =
      this.#measure(`${figures[0]} `, '600 11px') + this.#measure(figures[1], '11px');
    const mostForName = Math.max(Math.min(room / 5, 220) - 2 * GRAPH_BOX_PADDING, ofFigures);
    const font = `${analysis.catalogue.isEverCalled[fn] ? '' : 'italic '}12px`;
    this.#measure('', font);
    const name = fittedLabel(this.#ruler, analysis.labelsOf(fn), mostForName);
    const width = Math.max(this.#measure(name, font), ofFigures) + 2 * GRAPH_BOX_PADDING;
    return { name, figures, width: 2 * Math.ceil(width / 2), height: GRAPH_BOX_HEIGHT };
  }

  /** @param {Call} call */
  #describeCall(call) {
    const { analysis } = this;
    const lines = [markedShare(analysis.within(call.amount, call.callee), analysis, call.callee)];
    if (call.count > 0) lines.push(`${withCommas(call.count)}×`);
    for (const mark of /** @type {const} */ (['inlined', 'restored'])) {
      if (2 * call[mark] > call.weight) lines.push(mark);
    }
    const width = Math.max(...lines.map((line) => this.#measure(line, '11px')));
    return { lines, width, height: lines.length * GRAPH_LINE_HEIGHT };
  }

  /**
   * @param {number} fn
   * @param {{name: string, figures: string[]}} box
   * @param {boolean} isCentre
   */
  #makeBox(fn, { name, figures }, isCentre) {
    const { analysis, page } = this;
    const { functions, names, catalogue, event, matches, isCompared } = analysis;
    const [inclusive, self] = /** @type {const} */ (['inclusive', 'self']).map((kind) =>
      amountIn(functions, kind, fn),
    );
    const marks = catalogue.marksOf(fn);
    const button = makeButton(
      ['', 'box', ...marks, ...(matches && !matches[fn] ? ['faint'] : [])].join('.'),
      `box ${fn}`,
      () => page.change({ fn, line: NONE }),
      make('span.name', {}, name),
      make('span.figures', {}, make('b', {}, figures[0]), ` ${figures[1]}`),
    );
    button.setAttribute('aria-current', String(isCentre));
    button.dataset.fn = String(fn);
    button.tabIndex = -1;
    button.title = [
      names[fn],
      `inclusive: ${exactly(inclusive, event)}`,
      `self: ${exactly(self, event)}`,
      [catalogue.placeOf(fn), ...tagsOf(analysis, fn)].filter(Boolean).join(', '),
    ].join('\n');
    button.style.backgroundColor = isCompared
      ? page.palette.ofChange(inclusive, analysis.isNoise(inclusive, fn))
      : matches?.[fn]
        ? page.palette.match
        : page.palette.ofFamily(catalogue.code.functions.family[fn], 3);
    return button;
  }

  /** @type {(call: Call, route: Route, lines: string[], strength: number) => Element} */
  #makeCall(call, { points, label }, lines, strength) {
    const { analysis } = this;
    const { names, event, isCompared } = analysis;
    const amount = analysis.within(call.amount, call.callee);
    const thickness = 1 + 3.5 * strength;
    const { line, head } = arrowAlong(points, call.caller === call.callee, 3 + thickness / 1.5);
    const hasChanged =
      isCompared && amount.after !== amount.before && !analysis.isNoise(amount, call.callee);
    const kinds = [
      ...lines.filter((mark) => mark === 'inlined' || mark === 'restored'),
      ...(hasChanged ? [amount.after > amount.before ? 'more' : 'less'] : []),
    ];
    const story = [
      `${names[call.caller]} → ${names[call.callee]}`,
      exactly(amount, event),
      ...lines.slice(1),
    ];
    return makeShape(
      'g',
      { class: ['call', ...kinds].join(' ') },
      makeShape('title', {}, story.join('\n')),
      makeShape('path', { class: 'line', d: line, 'stroke-width': thickness.toFixed(1) }),
      makeShape('path', { class: 'head', d: head }),
      ...lines.map((text, index) => {
        const y = label.y + (index + 0.8) * GRAPH_LINE_HEIGHT;
        return makeShape('text', { x: String(label.x), y: String(y) }, text);
      }),
    );
  }

  /**
   * Up and down follow the costliest call, and left and right stay in the row.
   * @param {KeyboardEvent} event
   */
  #press(event) {
    const here = this.#boxes.find(({ button }) => button === event.target);
    if (!here || !event.key.startsWith('Arrow') || event.altKey || event.metaKey) return;
    event.preventDefault();
    const linked = here.linked.map((index) => this.#boxes[index]);
    const row = this.#boxes.filter(({ y }) => y === here.y).sort((a, b) => a.x - b.x);
    /** @type {Record<string, typeof here | undefined>} */
    const targets = {
      ArrowUp: linked.find(({ y }) => y < here.y),
      ArrowDown: linked.find(({ y }) => y > here.y),
      ArrowLeft: row[row.indexOf(here) - 1],
      ArrowRight: row[row.indexOf(here) + 1],
    };
    const { button } = targets[event.key] ?? here;
    setTabStop(this.#sheet, button);
    button.focus();
  }
}

/**
 * @template Key, Value
 * @param {(key: Key) => Value} compute
 * @returns {(key: Key) => Value}
 */
function remembered(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

/**
 * The paths of an arrow's line and of its head.
 * @param {Point[]} points
 * @param {boolean} isLoop
 * @param {number} spread Half of the head's width.
 */
function arrowAlong(points, isLoop, spread) {
  const [start, tip] = [points[0], points[points.length - 1]];
  if (isLoop) {
    const [base, far] = [tip.x + ARROW_LENGTH, tip.x + 1.2 * LOOP_WIDTH];
    return {
      line: `M${start.x} ${start.y}C${far} ${start.y} ${far} ${tip.y} ${base} ${tip.y}`,
      head: `M${tip.x} ${tip.y}L${base} ${tip.y - spread}v${2 * spread}z`,
    };
  }
  const base = tip.y - Math.sign(tip.y - start.y) * ARROW_LENGTH;
  const bends = [...points.slice(1, -1), { x: tip.x, y: base }].map(({ x, y }, index) => {
    const middle = (points[index].y + y) / 2;
    return `C${points[index].x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return {
    line: `M${start.x} ${start.y}${bends.join('')}`,
    head: `M${tip.x} ${tip.y}L${tip.x - spread} ${base}h${2 * spread}z`,
  };
}
