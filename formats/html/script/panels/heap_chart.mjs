// The size of the whole heap over time, above the views. It does not depend on the selection.
/** @import {Page} from '../parts/page.mjs' */
import { byId, fill, make, makeShape } from '../parts/dom.mjs';
import { duration, quantity } from '../parts/wording.mjs';

/**
 * @typedef {object} HeapCurve
 * @property {string} input
 * @property {'milliseconds' | 'instructions' | 'bytes'} clock What the times count.
 * @property {number[]} times In order. There is at least one.
 * @property {number[]} bytes One for each time.
 */

/** @param {number} bytes */
const heapSize = (bytes) => quantity(bytes, { nanos: 0, bytes: 1 });

/** @type {(time: number, curve: HeapCurve) => string} */
function heapTime(time, { clock }) {
  if (clock === 'milliseconds') return duration(time * 1e6);
  if (clock === 'bytes') return `${heapSize(time)} allocated and freed`;
  return `${quantity(time, { nanos: 0, bytes: 0 })} instructions`;
}

/**
 * A filled line that is stretched to the size of its element.
 * @param {number[][]} places From 0 to 1, rightwards and upwards.
 */
function makeHeapArea(places) {
  const line = places.map(([x, y]) => `${x},${1 - y}`).join(' ');
  const [first, last] = [places[0][0], places[places.length - 1][0]];
  return makeShape(
    'svg',
    { viewBox: '0 0 1 1', preserveAspectRatio: 'none' },
    makeShape('polygon', { points: `${first},1 ${line} ${last},1` }),
    makeShape('polyline', { points: line }),
  );
}

export class HeapChart {
  #summary = make('p', { id: 'heap-summary' });
  #reading = make('output.quiet', { id: 'heap-reading' });
  #plot = make('div', { id: 'heap-plot', role: 'img', 'aria-labelledby': 'heap-summary' });
  #axis = make('p.quiet', { id: 'heap-axis', 'aria-hidden': 'true' });

  /** @param {Page} page */
  constructor(page) {
    const curves = page.analysis.data.heapCurves;
    if (curves.length === 0) return;
    const options = curves.map(({ input }) => make('option', {}, input));
    const choice = /** @type {HTMLSelectElement} */ (
      make('select', { 'aria-label': 'Input whose heap is drawn' }, ...options)
    );
    choice.addEventListener('change', () => this.#show(curves[choice.selectedIndex]));
    const heading = make('div', {}, curves.length > 1 && choice, this.#summary, this.#reading);
    const section = { id: 'heap', 'aria-label': 'Heap over time' };
    byId('view-bar').before(make('section', section, heading, this.#plot, this.#axis));
    this.#show(curves[0]);
  }

  draw() {}

  /** @param {HeapCurve} curve */
  #show(curve) {
    const { times, bytes } = curve;
    const last = times.length - 1;
    const peak = bytes.indexOf(Math.max(...bytes));
    const places = times.map((time, at) => [
      time / (times[last] || 1),
      bytes[at] / (bytes[peak] || 1),
    ]);
    /** @type {(element: HTMLElement, at: number) => HTMLElement} */
    const placed = (element, at) => {
      element.style.left = `${100 * places[at][0]}%`;
      element.style.bottom = `${100 * places[at][1]}%`;
      return element;
    };

    fill(this.#summary, [
      make('b', {}, 'The whole heap'),
      ` peaks at ${heapSize(bytes[peak])} after ${heapTime(times[peak], curve)},`,
      ` and ends at ${heapSize(bytes[last])}`,
    ]);
    fill(this.#axis, [make('span', {}, '0'), make('span', {}, heapTime(times[last], curve))]);
    const pointer = make('span.pointed', { hidden: '' });
    fill(this.#plot, [makeHeapArea(places), placed(make('span.peak'), peak), pointer]);

    this.#plot.onpointermove = ({ clientX }) => {
      const { left, width } = this.#plot.getBoundingClientRect();
      const distances = places.map(([x]) => Math.abs(left + x * width - clientX));
      const at = distances.indexOf(Math.min(...distances));
      placed(pointer, at).hidden = false;
      this.#reading.textContent = `${heapSize(bytes[at])} after ${heapTime(times[at], curve)}`;
    };
    this.#plot.onpointerleave = () => {
      pointer.hidden = true;
      this.#reading.textContent = '';
    };
  }
}
