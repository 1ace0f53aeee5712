// Draws the boxes of a flame graph. Each mark changes a box's outline or texture, so that none
// depends on seeing colour.
/** @import {Amount} from '../model/costs.mjs' */
/** @import {Family} from '../model/data.mjs' */

export const ROW_HEIGHT = 20;
const BOX_HEIGHT = ROW_HEIGHT - 1;
const LABEL_PADDING = 5;

/**
 * @typedef {object} Look
 * @property {string} colour
 * @property {Family} [family]
 * @property {boolean} [inlined]
 * @property {boolean} [restored]
 * @property {boolean} [faint]
 * @property {boolean} [outlined]
 */

/** @type {(from: string, to: string, share: number) => string} */
function blend(from, to, share) {
  const levels = [1, 3, 5].map((at) => {
    const [low, high] = [from, to].map((hex) => parseInt(hex.slice(at, at + 2), 16));
    return Math.round(low + (high - low) * share);
  });
  return `rgb(${levels.join(' ')})`;
}

/** @param {HTMLCanvasElement} canvas */
const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

/**
 * The first of ever shorter labels that fits in the context's font, or else the start of the last.
 * @type {(context: CanvasRenderingContext2D, labels: string[], room: number) => string}
 */
export function fittedLabel(context, labels, room) {
  const narrowestLetter = 3;
  let text = '';
  for (text of labels) {
    if (text.length * narrowestLetter <= room && context.measureText(text).width <= room) break;
  }
  let length = Math.min(text.length, Math.floor(room / narrowestLetter));
  const cut = () => (length < text.length ? `${text.slice(0, length)}…` : text);
  for (let width; length > 1 && (width = context.measureText(cut()).width) > room;) {
    length = Math.min(length - 1, Math.ceil((length * room) / width));
  }
  return cut();
}

/** The colours that the style sheet gives for the current theme. */
export class Palette {
  #style = getComputedStyle(document.documentElement);
  /** @type {Map<Family, string[]>} */
  #shades = new Map();
  ink = this.#colour('ink');
  match = this.#colour('flame-match');
  plain = this.#colour('flame-same');
  #more = this.#colour('flame-more');
  #less = this.#colour('flame-less');
  fontFamily = this.#style.fontFamily;

  /** @param {string} name */
  #colour(name) {
    return this.#style.getPropertyValue(`--${name}`).trim();
  }

  /**
   * @param {Family} family
   * @param {number} shade Any number. Neighbours that differ in it are easier to tell apart.
   */
  ofFamily(family, shade = 0) {
    let shades = this.#shades.get(family);
    if (!shades) {
      const isWarm = family === 'your code' || family === 'program';
      const [from, to = from] = this.#colour(`flame-${isWarm ? 'own' : family}`).split(' ');
      shades = [0, 0.25, 0.5, 0.75, 1].map((share) => blend(from, to, share));
      this.#shades.set(family, shades);
    }
    return shades[shade % shades.length];
  }

  /**
   * Grey for no change and for noise, and fully red or blue from a doubling or a halving on.
   * @param {Amount} amount
   * @param {boolean} isNoise
   */
  ofChange({ after, before }, isNoise = false) {
    if (after === before || isNoise) return this.plain;
    const change = Math.abs(after - before) / Math.max(Math.abs(after), Math.abs(before));
    return blend(this.plain, after > before ? this.#more : this.#less, Math.min(2 * change, 1));
  }
}

export class Painter {
  /**
   * Clears the canvas and gives it that size.
   * @param {HTMLCanvasElement} canvas
   * @param {Palette} palette
   * @param {number} width
   * @param {number} height
   */
  constructor(canvas, palette, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    this.context = contextOf(canvas);
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = 'middle';
    this.context.strokeStyle = palette.ink;
    this.palette = palette;
    /** @type {Partial<Record<Family, CanvasPattern | null>>} */
    this.textures = {
      kernel: this.#texture(4, 0.3, (x, y) => x === y && x % 2 === 0),
      waiting: this.#texture(6, 0.2, (x, y) => (x + y) % 6 < 2),
    };
  }

  /**
   * @param {number} size
   * @param {number} opacity
   * @param {(x: number, y: number) => boolean} isInked
   */
  #texture(size, opacity, isInked) {
    const tile = Object.assign(document.createElement('canvas'), { width: size, height: size });
    const context = contextOf(tile);
    context.fillStyle = this.palette.ink;
    context.globalAlpha = opacity;
    for (let x = 0; x < size; ++x) {
      for (let y = 0; y < size; ++y) if (isInked(x, y)) context.fillRect(x, y, 1, 1);
    }
    return this.context.createPattern(tile, 'repeat');
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} fullWidth With the gap to its neighbour.
   * @param {Look} look
   * @param {() => string[]} labels Ever shorter ones. They are asked for only if there is room.
   */
  box(x, y, fullWidth, look, labels = () => []) {
    const { context } = this;
    const width = fullWidth - Math.min(1, fullWidth / 4);
    context.globalAlpha = look.faint ? 0.4 : 1;
    context.fillStyle = look.colour;
    if (width < LABEL_PADDING) {
      context.fillRect(x, y, width, BOX_HEIGHT);
      return;
    }

    /** @param {number} inset */
    const trace = (inset) => {
      context.beginPath();
      const radius = look.inlined ? BOX_HEIGHT / 2 : 1.5;
      context.roundRect(x + inset, y + inset, width - 2 * inset, BOX_HEIGHT - 2 * inset, radius);
    };
    trace(0);
    context.fill();
    const texture = look.family && this.textures[look.family];
    if (texture) {
      context.fillStyle = texture;
      context.fill();
    }
    context.globalAlpha = look.faint ? 0.75 : 1;
    if (look.restored || look.outlined) {
      context.lineWidth = look.outlined ? 2 : 1;
      context.setLineDash(look.restored ? [3, 2] : []);
      trace(context.lineWidth / 2);
      context.stroke();
    }
    this.#label(labels, x + LABEL_PADDING, y, width - 2 * LABEL_PADDING, look);
  }

  /** @type {(labels: () => string[], x: number, y: number, room: number, look: Look) => void} */
  #label(labels, x, y, room, look) {
    const leastRoom = 22;
    if (room < leastRoom) return;
    const { context, palette } = this;
    context.font = `${look.inlined ? 'italic ' : ''}12px ${palette.fontFamily}`;
    context.fillStyle = palette.ink;
    context.fillText(fittedLabel(context, labels(), room), x, y + BOX_HEIGHT / 2 + 0.5);
  }
}
