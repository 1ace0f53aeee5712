// The machine code beside the source: one symbol's instructions, with those of the chosen line
// marked. A symbol may have tens of thousands, so only the rows in sight exist.
/** @import {CodeSymbol} from '../model/data.mjs' */
/** @import {Page} from '../parts/page.mjs' */
import { StepCache } from '../model/cache.mjs';
import { NONE } from '../model/data.mjs';
import {
  framesOfInstruction,
  instructionCosts,
  instructionsOfFunction,
  JUMP_LANES,
  jumpsOfSymbol,
} from '../model/machine_code.mjs';
import { byId, fill, inputById, make, makeButton, makeShape } from '../parts/dom.mjs';
import { makeShare, scaleOfLaterRun } from '../parts/figures.mjs';

const INSTRUCTION_HEIGHT = 20;
const LANE_WIDTH = 5;
const JUMPS_WIDTH = (JUMP_LANES + 1) * LANE_WIDTH + 7;

export class MachineListing {
  #cache = new StepCache();
  #window = byId('machine-window');
  #chooser = inputById('machine-symbol');
  /** What the source beside it shows. */
  #subject = { fn: NONE, line: NONE, file: NONE };
  /** @type {CodeSymbol | undefined} */
  #symbol;
  /** The instruction that the keys move from. */
  #cursor = NONE;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    this.machine = page.analysis.data.code.machine;
    this.#window.addEventListener('scroll', () => this.#drawRows());
    new ResizeObserver(() => this.#drawRows()).observe(this.#window);
    this.#window.addEventListener('keydown', (event) => this.#press(event));
    this.#window.addEventListener('click', ({ target }) => {
      const row = /** @type {Element} */ (target).closest('[role=option]');
      if (row) this.#choose(Number(row.getAttribute('data-instruction')));
    });
    this.#chooser.addEventListener('change', () =>
      this.#choose(this.#ranked(this.machine.symbols[Number(this.#chooser.value)])[0]),
    );
    byId('next-costliest').addEventListener('click', () => this.#chooseNextCostliest());
  }

  /** @param {{fn: number, line: number, file: number}} subject */
  show(subject) {
    this.#subject = subject;
    const { selection } = this.analysis;
    const symbols = this.#symbolsOfFunction();
    const box = inputById('machine');
    box.checked = selection.machine;
    box.disabled = symbols.length === 0;
    byId('machine-label').title = box.disabled
      ? 'The page holds the machine code only of hot functions whose binaries were found.'
      : '';
    byId('machine-pane').hidden = box.disabled || !selection.machine;
    this.#symbol = undefined;
    if (byId('machine-pane').hidden) return;

    const chosen = symbols.find((symbol) => holds(symbol, selection.instruction));
    const best = chosen ? NONE : this.#costliestOfLine(symbols);
    const symbol = chosen ?? symbols.find((each) => holds(each, best)) ?? symbols[0];
    this.#symbol = symbol;
    this.#cursor = chosen ? selection.instruction : best === NONE ? this.#ranked(symbol)[0] : best;
    this.#cache.get('symbols', [symbols], () => {
      const options = symbols.map((each) => {
        const value = String(this.machine.symbols.indexOf(each));
        const hasNamesake = symbols.some((other) => other !== each && other.name === each.name);
        const address = hasNamesake ? ` at ${each.address}` : '';
        return make('option', { value }, `${each.name}${address} in ${each.module}`);
      });
      fill(this.#chooser, options);
    });
    this.#chooser.value = String(this.machine.symbols.indexOf(symbol));
    byId('machine-flags').textContent = byId('machine-flags').title = symbol.flags;
    byId('machine-rows').style.height = `${(symbol.end - symbol.first) * INSTRUCTION_HEIGHT}px`;
    this.#drawFrames();
    this.#cache.get('scroll', [this.#cursor, this.#window.clientHeight > 0], () =>
      this.#reveal(this.#cursor - symbol.first),
    );
    this.#drawRows();
  }

  get #costs() {
    const { data, unhidden } = this.analysis;
    return this.#cache.get('costs', [unhidden], () => instructionCosts(data.code, unhidden));
  }

  /** @param {number} instruction */
  #sizeOf(instruction) {
    const { self, inCallees } = this.#costs;
    return Math.abs(self[instruction]) + Math.abs(inCallees[instruction]);
  }

  /** The one that has most of the function's cost comes first. */
  #symbolsOfFunction() {
    const { symbols } = this.machine;
    if (symbols.length === 0) return [];
    const { data, unhidden } = this.analysis;
    return this.#cache.get('ofFunction', [unhidden, this.#subject.fn], () => {
      /** @type {Map<CodeSymbol, number>} */
      const sizes = new Map();
      for (const instruction of instructionsOfFunction(data.code, unhidden, this.#subject.fn)) {
        const symbol = symbols.find((each) => holds(each, instruction));
        if (symbol) sizes.set(symbol, (sizes.get(symbol) ?? 0) + this.#sizeOf(instruction));
      }
      return [...sizes].sort((a, b) => b[1] - a[1]).map(([symbol]) => symbol);
    });
  }

  /**
   * Its instructions, the costliest first.
   * @param {CodeSymbol} symbol
   */
  #ranked({ first, end }) {
    return this.#cache.get('ranked', [this.#costs, first], () => {
      const sizes = Array.from({ length: end - first }, (_, at) => this.#sizeOf(first + at));
      return [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a]).map((at) => first + at);
    });
  }

  /**
   * Whether it is of the chosen line, or was inlined there.
   * @param {number} instruction
   */
  #isMarked(instruction) {
    const { line } = this.#subject;
    const frames = framesOfInstruction(this.machine, instruction);
    return line !== NONE && frames.some((frame) => frame.line === line);
  }

  /** @param {CodeSymbol[]} symbols */
  #costliestOfLine(symbols) {
    let best = NONE;
    for (const { first, end } of symbols) {
      for (let at = first; at < end; ++at) {
        const isCostlier = best === NONE || this.#sizeOf(at) > this.#sizeOf(best);
        if (isCostlier && this.#isMarked(at)) best = at;
      }
    }
    return best;
  }

  /**
   * Of the instruction's lines, the source stays in its file if it can.
   * @param {number} instruction
   * @param {string} [gesture]
   */
  #choose(instruction, gesture) {
    const { catalogue, data } = this.analysis;
    const { file } = data.code.lines;
    const lines = framesOfInstruction(this.machine, instruction)
      .map((frame) => frame.line)
      .filter((each) => each !== NONE);
    const line =
      lines.find((each) => file[each] === this.#subject.file) ??
      lines.find((each) => catalogue.sources.has(file[each])) ??
      lines[0] ??
      NONE;
    this.page.change({ fn: this.#subject.fn, line, instruction }, gesture);
  }

  #chooseNextCostliest() {
    if (!this.#symbol) return;
    const costly = this.#ranked(this.#symbol).filter((at) => this.#sizeOf(at) > 0);
    const next = costly[(costly.indexOf(this.#cursor) + 1) % costly.length];
    if (next !== undefined) this.#choose(next, 'instructions');
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#symbol || event.altKey || event.metaKey || event.ctrlKey) return;
    const { first, end } = this.#symbol;
    const cursor = this.#cursor;
    const screenful = Math.floor(this.#window.clientHeight / INSTRUCTION_HEIGHT) - 2;
    const target = this.machine.instructions.target[cursor];
    /** @type {Record<string, number>} */
    const targets = {
      ArrowUp: cursor - 1,
      ArrowDown: cursor + 1,
      PageUp: cursor - screenful,
      PageDown: cursor + screenful,
      Home: first,
      End: end,
      Enter: target === NONE ? cursor : target,
    };
    if (event.key === 'n') this.#chooseNextCostliest();
    if (!(event.key in targets)) return;
    event.preventDefault();
    this.#choose(Math.min(Math.max(targets[event.key], first), end - 1), 'instructions');
  }

  /** @param {number} row */
  #reveal(row) {
    const { scrollTop, clientHeight } = this.#window;
    const top = row * INSTRUCTION_HEIGHT;
    // The headings cover one row.
    const least = top + 3 * INSTRUCTION_HEIGHT - clientHeight;
    const nearest = Math.min(Math.max(scrollTop, least), top);
    const isFar = Math.abs(nearest - scrollTop) > 2 * INSTRUCTION_HEIGHT;
    this.#window.scrollTop = isFar ? top - clientHeight / 3 : nearest;
  }

  /** The cursor's inlined functions from the outermost on, each leading to its line. */
  #drawFrames() {
    const { fn } = this.#subject;
    const instruction = this.#cursor;
    const frames = framesOfInstruction(this.machine, instruction).reverse();
    fill(
      byId('machine-frames'),
      frames.map(({ name, label, line }, depth) => {
        const choose = () => this.page.change({ fn, line, instruction });
        const place = line !== NONE && this.analysis.catalogue.nameOfLine(line);
        return make(
          'li',
          {},
          depth > 0 && make('i', { title: name }, `${label} `),
          place && makeButton('.link', `frame ${depth}`, choose, place),
        );
      }),
    );
  }

  #drawRows() {
    const symbol = this.#symbol;
    if (!symbol || this.analysis.selection.view !== 'source') return;
    const { scrollTop, clientHeight } = this.#window;
    const from = symbol.first + Math.floor(scrollTop / INSTRUCTION_HEIGHT);
    const to = Math.min(from + Math.ceil(clientHeight / INSTRUCTION_HEIGHT) + 1, symbol.end);
    this.#cache.get('rows', [from, to, this.#costs, this.#cursor, this.#subject.line], () => {
      const rows = [];
      for (let at = from; at < to; ++at) rows.push(this.#makeRow(symbol, at));
      const drawn = make('div', {}, ...rows, this.#makeJumps(symbol, from, to));
      drawn.style.top = `${(from - symbol.first) * INSTRUCTION_HEIGHT}px`;
      fill(byId('machine-rows'), [drawn]);
      this.#window.setAttribute('aria-activedescendant', `instruction-${this.#cursor}`);
    });
  }

  /** @type {(symbol: CodeSymbol, instruction: number) => HTMLElement} */
  #makeRow(symbol, instruction) {
    const { offset, text, remark } = this.machine.instructions;
    const scale = scaleOfLaterRun(this.analysis);
    const figures = /** @type {const} */ (['self', 'inCallees']).map((kind) => {
      const after = this.#costs[kind][instruction];
      return make(`span.${kind}`, {}, after !== 0 && makeShare({ after, before: 0 }, scale));
    });
    const address = (BigInt(symbol.address) + BigInt(offset[instruction])).toString(16);
    const hasRemark = remark[instruction] !== '' && !this.analysis.isNarrowed;
    const inlined = framesOfInstruction(this.machine, instruction).reverse().slice(1);
    const chainOf = (/** @type {'name' | 'label'} */ kind) =>
      inlined.map((frame) => frame[kind]).join(' > ');
    return make(
      this.#isMarked(instruction) ? 'div.marked' : 'div',
      {
        id: `instruction-${instruction}`,
        role: 'option',
        'aria-selected': String(instruction === this.#cursor),
        'data-instruction': String(instruction),
      },
      ...figures,
      make('span.address', {}, address),
      make('span.assembly', {}, text[instruction]),
      hasRemark && make('span.tag', {}, remark[instruction]),
      make('i.chain', { title: chainOf('name') }, chainOf('label')),
    );
  }

  /**
   * The jumps that touch the rows in sight. One without a lane shows only its direction, unless it
   * is the cursor's.
   * @type {(symbol: CodeSymbol, from: number, to: number) => Element}
   */
  #makeJumps(symbol, from, to) {
    const jumps = this.#cache.get('jumps', [symbol], () => jumpsOfSymbol(this.machine, symbol));
    /** @param {number} at */
    const heightOf = (at) =>
      (Math.min(Math.max(at, from - 1), to) - from + 0.5) * INSTRUCTION_HEIGHT;
    const arrows = jumps.flatMap((jump) => {
      if (Math.max(jump.from, jump.to) < from || Math.min(jump.from, jump.to) >= to) return [];
      const isChosen = jump.from === this.#cursor || jump.to === this.#cursor;
      const [start, end] = [jump.from, jump.to].map(heightOf);
      const x = JUMPS_WIDTH - 8.5 - LANE_WIDTH * (jump.lane === NONE ? JUMP_LANES : jump.lane);
      const way = Math.sign(end - start);
      const isStub = jump.lane === NONE && !isChosen;
      if (isStub && (jump.from < from || jump.from >= to)) return [];
      const d = isStub
        ? `M${JUMPS_WIDTH} ${start}H${x}v${8 * way}m-3 ${-3 * way}l3 ${3 * way}l3 ${-3 * way}`
        : `M${JUMPS_WIDTH} ${start}H${x}V${end}H${JUMPS_WIDTH}m-4 -3l4 3l-4 3`;
      return makeShape('path', { d, class: isChosen ? 'chosen' : '' });
    });
    const size = { width: String(JUMPS_WIDTH), height: String((to - from) * INSTRUCTION_HEIGHT) };
    return makeShape('svg', { ...size, 'aria-hidden': 'true' }, ...arrows);
  }
}

/** @type {(symbol: CodeSymbol, instruction: number) => boolean} */
const holds = ({ first, end }, instruction) => instruction >= first && instruction < end;
