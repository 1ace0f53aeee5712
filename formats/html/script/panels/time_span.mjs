// The time axis over the lanes, and choosing a span on it: by dragging, or by two sliders.
/** @import {Page} from '../parts/page.mjs' */
import { exactTime, firstInnerEdge, nameableSpan, timeAt } from '../model/axis.mjs';
import { byId, fill, make } from '../parts/dom.mjs';

export class TimeSpan {
  #axis = byId('axis');
  #handles = [byId('span-from'), byId('span-to')];
  /**
   * The end of the span that stays, while the other is dragged.
   * @type {number | null}
   */
  #anchor = null;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.analysis = page.analysis;
    this.times = page.analysis.data.axis;
    this.bucketCount = this.times.bucketCount;
    const area = byId('timeline');
    area.addEventListener('pointerdown', (event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      if (event.button !== 0 || !target.closest('.lane, #axis')) return;
      const handle = this.#handles.indexOf(target);
      this.#anchor = handle < 0 ? this.#edgeAt(event) : this.#span[1 - handle];
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener('pointermove', (event) => {
      if (this.#anchor !== null) this.#show(this.#dragged(this.#anchor, event));
    });
    area.addEventListener('pointerup', (event) => {
      if (this.#anchor !== null) this.#choose(this.#dragged(this.#anchor, event));
    });
    area.addEventListener('lostpointercapture', () => {
      this.#anchor = null;
      this.draw();
    });
    this.#handles.forEach((handle, end) => {
      handle.setAttribute('aria-valuemax', String(this.bucketCount));
      handle.addEventListener('keydown', (event) => this.#press(event, end));
    });
    new ResizeObserver(() => this.#drawTicks()).observe(this.#axis);
  }

  draw() {
    this.#show(this.#span);
  }

  get #span() {
    const { span } = this.analysis;
    return span.length > 0 ? span : [0, this.bucketCount];
  }

  /** @param {number[]} span */
  #show(span) {
    span.forEach((edge, end) => {
      byId('timeline').style.setProperty(['--from', '--to'][end], String(edge / this.bucketCount));
      this.#handles[end].setAttribute('aria-valuenow', String(edge));
      this.#handles[end].setAttribute('aria-valuetext', exactTime(timeAt(this.times, edge)));
    });
  }

  /**
   * An empty span, as from a plain click, stands for all.
   * @param {number[]} span
   * @param {string} [gesture]
   */
  #choose(span, gesture) {
    this.page.change({ span: nameableSpan(this.times, span) }, gesture);
  }

  /**
   * The nearest edge between two buckets.
   * @param {PointerEvent} event
   */
  #edgeAt({ clientX }) {
    const { left, width } = this.#axis.getBoundingClientRect();
    return Math.round(Math.min(Math.max((clientX - left) / width, 0), 1) * this.bucketCount);
  }

  /** @type {(anchor: number, event: PointerEvent) => number[]} */
  #dragged(anchor, event) {
    return [anchor, this.#edgeAt(event)].sort((a, b) => a - b);
  }

  /** @type {(event: KeyboardEvent, end: number) => void} */
  #press(event, end) {
    const page = Math.ceil(this.bucketCount / 10);
    const all = this.bucketCount;
    /** @type {Record<string, number>} */
    const steps = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageDown: -page,
      PageUp: page,
      Home: -all,
      End: all,
    };
    const step = steps[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    const span = [...this.#span];
    const [least, most] = end === 0 ? [0, span[1] - 1] : [span[0] + 1, all];
    const moved = Math.max(span[end] + step, step > 0 ? firstInnerEdge(this.times) : 0);
    span[end] = Math.min(Math.max(moved, least), most);
    this.#choose(span, 'slider');
  }

  /** Puts ticks at round times, as many as have room. */
  #drawTicks() {
    const { start, from, bucketNanos } = this.times;
    const length = this.bucketCount * bucketNanos;
    // Times that are late in a recording and close together have more digits.
    const roomForLabel = 70 + 7 * Math.log10(Math.max(start / length, 1));
    const least = (length * roomForLabel) / this.#axis.clientWidth;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const ticks = [];
    const first = Math.ceil(Math.max(start, from ?? 0) / step) * step;
    for (let time = first; time + 0.7 * least < start + length; time += step) {
      const tick = make('span', {}, time === 0 ? '0' : exactTime(time));
      tick.style.left = `${(100 * (time - start)) / length}%`;
      ticks.push(tick);
    }
    fill(byId('ticks'), ticks);
  }
}
