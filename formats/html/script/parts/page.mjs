/** @import {PageData} from '../model/data.mjs' */
/** @import {Choices} from '../model/selection.mjs' */
import { Analysis } from '../model/analysis.mjs';
import { NONE } from '../model/data.mjs';
import { parseSelection, spellSelection } from '../model/selection.mjs';
import { byId, isUsable } from './dom.mjs';
import { Palette } from './painter.mjs';

/** @typedef {{draw: () => void}} Panel */

/** Holds the one selection, keeps the address bar equal to it, and has the panels follow it. */
export class Page {
  /** @type {Panel[]} */
  panels = [];
  palette = new Palette();
  /**
   * The part of the page that had the focus when the drawing began.
   * @type {HTMLElement | null}
   */
  panelInUse = null;
  /** The gesture that made the history's latest entry. */
  #gesture = '';

  /** @param {PageData} data */
  constructor(data) {
    this.analysis = new Analysis(data, parseSelection(data, location.hash.slice(1)));
    addEventListener('popstate', () => {
      this.analysis.selection = parseSelection(data, location.hash.slice(1));
      this.#gesture = '';
      this.draw();
    });
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
      this.palette = new Palette();
      this.draw();
    });
  }

  get #address() {
    return `#${spellSelection(this.analysis.data, this.analysis.selection)}`;
  }

  /**
   * @param {Partial<Choices>} changes A new line ends the choice of an instruction.
   * @param {string} gesture Successive changes by one gesture, like typing, are one step of Back.
   */
  change(changes, gesture = '') {
    const { analysis } = this;
    const before = this.#address;
    const implied = 'line' in changes ? { instruction: NONE } : {};
    analysis.selection = { ...analysis.selection, ...implied, ...changes };
    if (this.#address === before) return;
    const continues = gesture !== '' && gesture === this.#gesture;
    this.#gesture = gesture;
    history[continues ? 'replaceState' : 'pushState'](null, '', this.#address);
    this.draw();
  }

  /**
   * For a panel that finds, while it draws, that a choice implies another of its own.
   * @param {Partial<Choices>} changes
   */
  amend(changes) {
    this.analysis.selection = { ...this.analysis.selection, ...changes };
    history.replaceState(null, '', this.#address);
  }

  draw() {
    this.redraw(...this.panels);
  }

  /**
   * A button that is drawn anew keeps the focus. If it is gone, the focus goes to the first button
   * of its kind, such as the next function's first caller, or else to its panel or the view.
   * @param {Panel[]} panels
   */
  redraw(...panels) {
    const focused = /** @type {HTMLElement} */ (document.activeElement ?? document.body);
    const used = (this.panelInUse = /** @type {HTMLElement | null} */ (focused.closest('.panel')));
    for (const panel of panels) panel.draw();
    if (focused === document.body || isUsable(focused)) return;
    const key = focused.dataset.key ?? '';
    const buttons = [...(used?.querySelectorAll('button') ?? [])].filter(isUsable);
    const successor =
      buttons.find((button) => button.dataset.key === key) ??
      buttons.find((button) => button.dataset.key?.split(' ')[0] === key.split(' ')[0]) ??
      (used && !used.matches('.view') ? used : this.entryOfView);
    successor.focus({ preventScroll: true });
    if (successor.matches(':focus-visible')) successor.scrollIntoView({ block: 'nearest' });
  }

  /** Where the keys start in the current view. */
  get entryOfView() {
    const { view } = this.analysis.selection;
    const stops = byId(`${view}-view`).querySelectorAll('[tabindex="0"]');
    const entry = /** @type {HTMLElement[]} */ ([...stops]).find(isUsable);
    return entry ?? byId(`${view}-tab`);
  }
}
