// What all charts share: colours, legends, fitting the window, and tooltips.
import {html, refill, svg} from './dom.js';

/** @typedef {import('./dom.js').Child} Child */
/** @typedef {{title: string, rows: [string, string][]}} Tip */
/**
 * @typedef {object} Drawing
 * @property {number} height
 * @property {Child[]} shapes
 * @property {(x: number, y: number) => Tip|undefined} tipAt
 */

// Okabe and Ito's colours, which colour-blind readers can tell apart.
export const COLOURS = {
  blue: '#0072b2',
  orange: '#e69f00',
  green: '#009e73',
  purple: '#cc79a7',
  sky: '#56b4e9',
  red: '#d55e00',
  yellow: '#f0e442',
  grey: '#aab2bb',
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

/** @param {string} text @param {number} width in pixels; the end is kept */
export function shorten(text, width) {
  const letters = [...text];
  const room = Math.floor(width / 7);

  if (letters.length <= room) return text;
  return room < 4 ? '' : `…${letters.slice(1 - room).join('')}`;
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
      svg('rect', {width: 1, height: 1, fill: '#5a6876'}));
}

class Chart extends HTMLElement {
  /** @param {string} label @param {(width: number) => Drawing} draw */
  constructor(label, draw) {
    super();
    this.label = label;
    this.draw = draw;
    this.tip = html('div', {class: 'tip', hidden: true});
    this.onpointerleave = () => this.tip.hidden = true;
  }

  connectedCallback() {
    const width = Math.max(this.clientWidth, 240);
    const {height, shapes, tipAt} = this.draw(width);
    const picture =
        svg('svg', {
          viewBox: `0 0 ${width} ${height}`,
          role: 'img',
          'aria-label': this.label,
        },
            hatchPattern(), voidPattern(), shapes);

    /** @param {PointerEvent} event */
    const point = event => {
      const box = this.getBoundingClientRect();
      const x = event.clientX - box.x, y = event.clientY - box.y;
      const zoom = width / box.width;

      this.showTip(tipAt(x * zoom, y * zoom), x, y);
    };
    this.onpointermove = this.onpointerdown = point;
    refill(this, picture, this.tip);
  }

  /** @param {Tip|undefined} tip @param {number} x @param {number} y */
  showTip(tip, x, y) {
    const GAP = 14;

    this.tip.hidden = !tip;
    if (!tip) return;
    refill(
        this.tip, html('b', {}, tip.title),
        tip.rows.flat().map(text => html('span', {}, text)));
    if (x + GAP + this.tip.offsetWidth > this.clientWidth)
      x -= this.tip.offsetWidth + 2 * GAP;
    this.tip.style.translate = `${Math.max(x + GAP, 0)}px ${y + GAP}px`;
  }
}

customElements.define('jm-chart', Chart);
addEventListener('resize', () => {
  for (const element of document.querySelectorAll('jm-chart'))
    /** @type {Chart} */ (element).connectedCallback();
});

/**
 * A picture that is drawn again whenever its width changes.
 * @param {string} label for screen readers
 * @param {(width: number) => Drawing} draw
 * @returns {HTMLElement}
 */
export function chart(label, draw) {
  return new Chart(label, draw);
}
