// What all charts share: colours, legends, fitting the window, and giving their
// values to a mouse, a finger or the keyboard.
import {html, refill, svg} from './dom.js';
import {linkButton} from './layout.js';

/** @typedef {import('./dom.js').Child} Child */
/**
 * @typedef {object} Tip
 * @property {string} title
 * @property {[string, string][]} rows
 * @property {() => void} [open] leads to the rows behind the values
 */
/**
 * @typedef {object} Drawing
 * @property {number} height
 * @property {Child[]} shapes
 * @property {(x: number, y: number) => Tip|undefined} tipAt
 * @property {{xs: number[], ys?: number[]}} [stops] for the arrow keys
 * @property {(fromX: number, toX: number) => void} [zoom] may go past the edges
 */

const DRAG_MIN_PIXELS = 8;
const TIP_GAP_PIXELS = 14;
const DEFAULT_STOP_COUNT = 50;

// Okabe and Ito's colours, which colour-blind readers can tell apart.
export const COLOURS = {
  blue: '#0072b2',
  orange: '#e69f00',
  green: '#009e73',
  purple: '#cc79a7',
  sky: '#56b4e9',
  red: '#d55e00',
  yellow: '#f0e442',
  grey: '#9aa5b0',
};

/** @param {number} index @returns {string} grey once the colours run out */
export function colourOf(index) {
  return Object.values(COLOURS)[index] ?? COLOURS.grey;
}

/** @param {{label: string, colour: string, estimated?: boolean}[]} entries */
export function legend(entries) {
  return html(
      'ul', {class: 'legend'},
      entries.map(
          ({label, colour, estimated}) => html(
              'li', {}, html('i', {
                class: estimated && 'hatched',
                style: `background-color: ${colour}`
              }),
              label)));
}

const RULER =
    /** @type {CanvasRenderingContext2D} */ (html('canvas').getContext('2d'));

RULER.font = `12px ${getComputedStyle(document.body).fontFamily}`;

/** @param {string} text @returns {number} its pixels in a chart */
export function textWidth(text) {
  return RULER.measureText(text).width;
}

/** @param {string} text @param {number} width in pixels; the end is kept */
export function shorten(text, width) {
  const letters = [...text];

  if (textWidth(text) <= width) return text;
  for (let kept = Math.min(letters.length, width >> 2); kept >= 3; kept--) {
    const short = `…${letters.slice(-kept).join('')}`;

    if (textWidth(short) <= width) return short;
  }
  return '';
}

/**
 * The middles of `count` equal parts.
 * @param {number} from @param {number} to @param {number} count
 */
export function middles(from, to, count) {
  return Array.from(
      {length: count}, (_, i) => from + (i + 0.5) * (to - from) / count);
}

/** Stripes to lay over an estimate, as fill="url(#hatch)". */
function hatchPattern() {
  return svg(
      'pattern', {
        id: 'hatch',
        width: 6,
        height: 6,
        patternUnits: 'userSpaceOnUse',
        patternTransform: 'rotate(45)',
      },
      svg('rect', {width: 2, height: 6, fill: '#fff', opacity: 0.5}));
}

/** Dots for where there is no data, as fill="url(#void)". */
function voidPattern() {
  return svg(
      'pattern',
      {id: 'void', width: 4, height: 4, patternUnits: 'userSpaceOnUse'},
      svg('rect', {width: 1, height: 1, fill: 'var(--soft)'}));
}

class Chart extends HTMLElement {
  /** @param {string} label @param {(width: number) => Drawing} draw */
  constructor(label, draw) {
    super();
    this.label = label;
    this.draw = draw;
    this.width = 0;
    /** @type {Drawing} */
    this.drawing = {height: 0, shapes: [], tipAt: () => undefined};
    this.tip = html('div', {class: 'tip', role: 'status', hidden: true});
    this.mark = html('div', {class: 'mark', hidden: true});
    /** @type {number|undefined} where a button or a finger went down */
    this.pressX = undefined;
    this.stop = {column: 0, row: 0};
    this.addEventListener('pointerdown', this.press);
    this.addEventListener('pointermove', this.move);
    this.addEventListener('pointerup', this.release);
    this.addEventListener('pointerleave', this.leave);
    this.addEventListener('pointercancel', this.clear);
    this.addEventListener('blur', this.clear);
    this.addEventListener('keydown', this.takeKey);
  }

  connectedCallback() {
    this.tabIndex = 0;
    this.redraw();
  }

  redraw() {
    this.width = Math.max(this.clientWidth, 240);
    this.drawing = this.draw(this.width);
    refill(
        this,
        svg('svg', {
          viewBox: `0 0 ${this.width} ${this.drawing.height}`,
          role: 'img',
          'aria-label': `${this.label}. The arrow keys give its values.`,
        },
            hatchPattern(), voidPattern(), this.drawing.shapes),
        this.mark, this.tip);
    this.clear();
  }

  clear() {
    this.pressX = undefined;
    this.tip.hidden = this.mark.hidden = true;
  }

  /** @param {PointerEvent} event @returns {[number, number]} in the drawing */
  pointOf({clientX, clientY}) {
    const box = this.getBoundingClientRect(), scale = this.width / box.width;

    return [(clientX - box.x) * scale, (clientY - box.y) * scale];
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0 || event.target instanceof HTMLButtonElement) return;
    this.pressX = this.pointOf(event)[0];
    this.setPointerCapture(event.pointerId);
  }

  /** @param {number} x @returns {[number, number]|undefined} */
  dragTo(x) {
    const from = this.pressX ?? x;

    return this.drawing.zoom && Math.abs(x - from) >= DRAG_MIN_PIXELS ?
        [Math.min(from, x), Math.max(from, x)] :
        undefined;
  }

  /** @param {PointerEvent} event */
  move(event) {
    const [x, y] = this.pointOf(event), drag = this.dragTo(x);

    if (drag)
      this.showMark(...drag);
    else if (event.pointerType === 'mouse')
      this.showTip(x, y, false);
  }

  /** @param {PointerEvent} event */
  release(event) {
    const [x, y] = this.pointOf(event), drag = this.dragTo(x);

    if (this.pressX === undefined) return;
    this.clear();
    if (drag) return this.drawing.zoom?.(...drag);
    this.showTip(x, y, event.pointerType !== 'mouse');
    if (event.pointerType === 'mouse') this.drawing.tipAt(x, y)?.open?.();
  }

  /** @param {PointerEvent} event */
  leave(event) {
    // A finger leaves as soon as it is lifted, before its tip could be read.
    if (event.pointerType === 'mouse') this.clear();
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const {width, stop, drawing: {height, stops, zoom, tipAt}} = this;
    const xs = stops?.xs ?? middles(0, width, DEFAULT_STOP_COUNT);
    const ys = stops?.ys ?? [height / 2];
    /** @param {number} across @param {number} down */
    const go = (across, down) => {
      // The first key only shows where the reader is.
      const stride = this.mark.hidden ? 0 : event.shiftKey ? 10 : 1;

      stop.column =
          Math.max(Math.min(stop.column + across * stride, xs.length - 1), 0);
      stop.row = Math.max(Math.min(stop.row + down * stride, ys.length - 1), 0);
      this.showMark(xs[stop.column], xs[stop.column] + 1);
      this.showTip(xs[stop.column], ys[stop.row], false);
    };
    const x = xs[Math.min(stop.column, xs.length - 1)];
    const action = {
      ArrowLeft: () => go(-1, 0),
      ArrowRight: () => go(1, 0),
      ArrowUp: () => go(0, -1),
      ArrowDown: () => go(0, 1),
      Enter: () => tipAt(x, ys[stop.row])?.open?.(),
      Escape: () => this.clear(),
      '+': () => zoom?.(x / 2, (x + width) / 2),
      '-': () => zoom?.(-x, 2 * width - x),
    }[event.key];

    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** @param {number} from @param {number} to */
  showMark(from, to) {
    this.mark.hidden = false;
    this.mark.style.left = `${100 * from / this.width}%`;
    this.mark.style.width = `${100 * (to - from) / this.width}%`;
  }

  /**
   * @param {number} x @param {number} y
   * @param {boolean} isTouch a tap shows the values, so the link needs a button
   */
  showTip(x, y, isTouch) {
    const tip = this.drawing.tipAt(x, y);
    const link = isTouch && tip?.open && linkButton('Show the rows', tip.open);

    this.tip.hidden = !tip;
    this.classList.toggle('leads', !!tip?.open);
    if (!tip) return;
    // Taking the focus from the chart would hide the button before its click.
    if (link) link.onmousedown = event => event.preventDefault();
    refill(
        this.tip, html('b', {}, tip.title),
        tip.rows.flat().map(text => html('span', {}, text)), link);
    if (x + TIP_GAP_PIXELS + this.tip.offsetWidth > this.clientWidth)
      x -= this.tip.offsetWidth + 2 * TIP_GAP_PIXELS;
    this.tip.style.translate =
        `${Math.max(x + TIP_GAP_PIXELS, 0)}px ${y + TIP_GAP_PIXELS}px`;
  }
}

customElements.define('jm-chart', Chart);

/** @param {ParentNode} parent whose charts are drawn again */
export function redrawCharts(parent) {
  for (const element of parent.querySelectorAll('jm-chart'))
    /** @type {Chart} */ (element).redraw();
}

addEventListener('resize', () => redrawCharts(document));
// Unlike beforeprint, this comes when the page has the paper's width.
matchMedia('print').onchange = () => redrawCharts(document);

/**
 * A picture that is drawn again whenever its width changes.
 * @param {string} label for screen readers
 * @param {(width: number) => Drawing} draw
 * @returns {HTMLElement}
 */
export function chart(label, draw) {
  return new Chart(label, draw);
}
