// Lets the reader take a chart away as SVG, and its figures as CSV.
import {html, svg} from './dom.js';
import {linkButton} from './layout.js';
import {isEstimate, isKnown, isLowerBound, numberOf} from './units.js';

/** @typedef {import('./units.js').Kind} Kind */
/** @typedef {import('./units.js').Value} Value */
/** @typedef {Record<string, Value>} Row */
/**
 * @typedef {[string, string, Kind]} Column
 * The key in a row, the heading, and how to spell the values.
 */
/** @typedef {{columns: Column[], rows: Row[]}} Sheet */

/** @type {Partial<Record<Kind, string>>} how the commands' columns end */
const UNIT_SUFFIXES = {
  seconds: '_s',
  bytes: '_bytes',
  bytesPerS: '_bytes_per_s',
  flopsPerS: '_per_s',
  joules: '_j',
  kwh: '_j',
  watts: '_w',
  hertz: '_hz',
  kilograms: '_kg',
};
const SVG_PROPERTIES = [
  'fill', 'fill-opacity', 'stroke', 'stroke-width', 'stroke-dasharray',
  'font-size', 'font-weight'
];
const SVG_MARGIN_PIXELS = 12;

/** @param {Column} column */
function csvHeading([key, , kind]) {
  const name = key.replace(/[A-Z]/g, letter => `_${letter.toLowerCase()}`);
  const suffix = UNIT_SUFFIXES[kind] ?? '';

  return `_${name}`.endsWith(suffix) ? name : name + suffix;
}

/** @param {Value} value */
function csvCell(value) {
  if (typeof value === 'boolean') return `${value}`;
  if (typeof value !== 'string')
    return isKnown(value) ? `${numberOf(value)}` : '';
  // A spreadsheet runs such a cell unless an apostrophe comes first.
  const text = /^ *[=+@-]/.test(value) ? `'${value}` : value;

  return /[",;\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * A plain number loses its ~ or ≥, so two more columns name the figures of a
 * row that have one.
 * @param {Sheet} sheet
 */
function csvText({columns, rows}) {
  const marks =
      Object.entries({estimates: isEstimate, lower_bounds: isLowerBound})
          .filter(
              ([, has]) =>
                  rows.some(row => columns.some(([key]) => has(row[key]))));
  /** @param {Row} row */
  const cells = row =>
      [...columns.map(([key]) => row[key]),
       ...marks.map(
           ([, has]) => columns.filter(([key]) => has(row[key]))
                            .map(csvHeading)
                            .join(' ')),
  ];
  const headings = [...columns.map(csvHeading), ...marks.map(([name]) => name)];

  return [headings, ...rows.map(cells)]
      .map(line => `${line.map(csvCell).join(',')}\n`)
      .join('');
}

/** @param {SVGSVGElement} picture @returns {Element} with no need of CSS */
function styledCopy(picture) {
  const copy = /** @type {Element} */ (picture.cloneNode(true));
  const copies = copy.querySelectorAll('*');

  picture.querySelectorAll('*').forEach((shape, i) => {
    const style = getComputedStyle(shape);

    for (const name of SVG_PROPERTIES)
      copies[i].setAttribute(
          name, style.getPropertyValue(name).replace(/"[^"]*(#\w+)"/, '$1'));
  });
  return copy;
}

/** @param {Text} text @returns {{box: DOMRect, words: string}[]} as it wraps */
function textLines(text) {
  const range = new Range();
  /** @type {{box: DOMRect, words: string}[]} */
  const lines = [];

  for (const {0: letter, index = 0} of text.data.matchAll(/./gu)) {
    range.setStart(text, index);
    range.setEnd(text, index + letter.length);
    const box = range.getBoundingClientRect(), line = lines.at(-1);

    if (line && box.top < line.box.top + line.box.height / 2)
      line.words += letter;
    else
      lines.push({box, words: letter});
  }
  return lines;
}

/**
 * Bars and legends are HTML, so they are traced as the browser has laid them
 * out. The shapes have the window's coordinates.
 * @param {Node} node
 * @returns {Element[]}
 */
function traceShapes(node) {
  if (node instanceof Text && node.parentElement) {
    const {color, fontSize} = getComputedStyle(node.parentElement);

    return textLines(node).map(
        ({box, words}) =>
            svg('text', {
              x: box.x,
              y: box.y + 0.8 * box.height,
              fill: color,
              'font-size': fontSize
            },
                words));
  }
  if (!(node instanceof Element) || node.matches('.save, .tip, .mark'))
    return [];
  const {x, y, width, height} = node.getBoundingClientRect();
  const {backgroundColor: fill, opacity} = getComputedStyle(node);

  if (node instanceof SVGSVGElement)
    return [svg(
        'svg', {
          x,
          y,
          width,
          height,
          overflow: 'visible',
          viewBox: node.getAttribute('viewBox') ?? ''
        },
        [...styledCopy(node).children])];
  return [
    ...node.matches('i, .track') ?
        [svg('rect', {x, y, width, height, fill, opacity})] :
        [],
    ...[...node.childNodes].flatMap(traceShapes),
  ];
}

/** @param {Element} figure */
function svgText(figure) {
  const box = figure.getBoundingClientRect();
  const x = box.x - SVG_MARGIN_PIXELS, y = box.y - SVG_MARGIN_PIXELS;
  const width = Math.ceil(box.width) + 2 * SVG_MARGIN_PIXELS;
  const height = Math.ceil(box.height) + 2 * SVG_MARGIN_PIXELS;
  const page = getComputedStyle(document.documentElement);

  return new XMLSerializer().serializeToString(
      svg('svg', {
        width,
        height,
        viewBox: `${x} ${y} ${width} ${height}`,
        'font-family': page.fontFamily,
      },
          svg('rect', {x, y, width, height, fill: page.backgroundColor}),
          traceShapes(figure)));
}

/** @param {Element} place @returns {string} from the headings above it */
function fileStem(place) {
  const block = place.closest('.sheet, .panel, section');
  const title = place.closest('figure')?.querySelector('.title')?.textContent;

  return `joulemark ${title ?? block?.querySelector('h2, h3')?.textContent}`
             .toLowerCase()
             .replace(/\(.*/, '')
             .match(/[a-z0-9]+/g)
             ?.join('-') ??
      '';
}

/**
 * @param {'svg'|'csv'} format
 * @param {() => string} makeText
 */
function saveButton(format, makeText) {
  const type = format === 'svg' ? 'image/svg+xml' : 'text/csv';
  const button = linkButton(`Save ${format.toUpperCase()}`, () => {
    const href = URL.createObjectURL(new Blob([makeText()], {type}));

    html('a', {href, download: `${fileStem(button)}.${format}`}).click();
    URL.revokeObjectURL(href);
  });

  return button;
}

/** @param {() => Sheet} makeSheet */
export function csvButton(makeSheet) {
  return saveButton('csv', () => csvText(makeSheet()));
}

/**
 * A chart and its legend, with buttons that save them.
 * @param {() => Sheet} makeSheet gives the figures behind the chart
 * @param {...(import('./dom.js').Child|import('./dom.js').Child[])} children
 */
export function savedFigure(makeSheet, ...children) {
  const element = html('figure', {}, ...children);

  element.append(html(
      'div', {class: 'save'}, saveButton('svg', () => svgText(element)),
      csvButton(makeSheet)));
  return element;
}
