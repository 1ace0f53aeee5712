// In a narrow window the side panel lies below the views. This scrolls the page to where a choice
// shows, and keeps the chosen function's figures in a bar at the bottom.
/** @import {Page} from '../parts/page.mjs' */
import { StepCache } from '../model/cache.mjs';
import { NONE } from '../model/data.mjs';
import { amountIn } from '../model/tallies.mjs';
import { byId, fill, make } from '../parts/dom.mjs';
import { markedShare } from '../parts/figures.mjs';

const FIGURES_WIDTH = 230;
const BAR_LETTER_WIDTH = 8;

export class Sight {
  #cache = new StepCache();
  #bar = byId('chosen');

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    this.#bar.addEventListener('click', () => {
      byId('details').focus();
      byId('details').scrollIntoView();
    });
  }

  draw() {
    const { analysis } = this;
    const { fn, line } = analysis.selection;
    this.#bar.hidden = fn === NONE;
    if (fn !== NONE) {
      const figures = /** @type {const} */ (['self', 'inclusive']).flatMap((kind) => [
        make('span.quiet', {}, kind),
        make('b', {}, markedShare(amountIn(analysis.functions, kind, fn), analysis, fn, kind)),
      ]);
      const label = analysis.labelOf(fn, (innerWidth - FIGURES_WIDTH) / BAR_LETTER_WIDTH);
      fill(this.#bar, [make('span.name', {}, label), ...figures]);
    }
    this.#cache.get('scroll', [fn, line], () => {
      const used = this.page.panelInUse;
      if (fn === NONE || used?.matches('.view')) return;
      if (used?.id === 'details' && line === NONE) used.scrollIntoView();
      else byId('views').scrollIntoView({ block: 'nearest' });
    });
  }
}
