/** @import {PageData} from '../model/data.mjs' */
/** @import {Choices} from '../model/selection.mjs' */
import { Analysis } from '../model/analysis.mjs';
import { parseSelection, spellSelection } from '../model/selection.mjs';

/** Holds the one selection, keeps the address bar equal to it, and has the panels follow it. */
export class Page {
  /** @type {{draw: () => void}[]} */
  panels = [];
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
  }

  /**
   * @param {Partial<Choices>} changes
   * @param {string} gesture Successive changes by one gesture, like typing, are one step of Back.
   */
  change(changes, gesture = '') {
    const { analysis } = this;
    const before = spellSelection(analysis.data, analysis.selection);
    analysis.selection = { ...analysis.selection, ...changes };
    const after = spellSelection(analysis.data, analysis.selection);
    if (after === before) return;
    const continues = gesture !== '' && gesture === this.#gesture;
    this.#gesture = gesture;
    this.draw();
    history[continues ? 'replaceState' : 'pushState'](null, '', `#${after}`);
  }

  /** A button that is drawn anew keeps the focus. One that is gone leaves it to its panel. */
  draw() {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    const panel = /** @type {HTMLElement | null} */ (focused?.closest('[tabindex="-1"]'));
    for (const each of this.panels) each.draw();
    if (!focused || focused.isConnected) return;
    const buttons = [...(panel?.querySelectorAll('button') ?? [])];
    const successor = buttons.find((button) => button.dataset.key === focused.dataset.key);
    (successor ?? panel)?.focus({ preventScroll: true });
  }
}
