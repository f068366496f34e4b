// The page's frame, and the blocks that sections are made of.
import {html, refill} from './dom.js';

/** @typedef {import('./dom.js').Child} Child */

/**
 * Puts the page on the screen, with a link to each section.
 * @param {{kind: string, title: string, facts: Child[]}} head
 * @param {Child[]} sections
 */
export function showPage(head, sections) {
  const main = html('main', {}, sections);
  const links = [...main.querySelectorAll('section[data-link]')].map(
      part => html('a', {href: `#${part.id}`}, part.getAttribute('data-link')));
  const maker = document.querySelector('meta[name=generator]');

  document.body.append(
      html(
          'header', {},
          html('p', {class: 'brand'}, html('b', {}, 'Joulemark'), head.kind),
          html('h1', {}, head.title),
          html(
              'p', {class: 'facts'},
              head.facts.map(fact => fact && html('span', {}, fact)))),
      html('nav', {'aria-label': 'Sections'}, links), main,
      html(
          'footer', {}, `Made by ${maker?.getAttribute('content')}. `,
          'Figures with ~ and hatched bars are estimates. ',
          'A dash is a figure that is not known; it is never zero. ',
          'With ≥, part of a figure was not measured.'));
}

/**
 * @param {{id: string, title: string, link?: string, lead?: string}} head
 *     `link` names it in the navigation; `lead` says how to read it
 * @param {...(Child|Child[])} children
 */
export function section({id, title, link, lead}, ...children) {
  return html(
      'section', {id, 'data-link': link ?? title}, html('h2', {}, title),
      lead && html('p', {class: 'lead'}, lead), ...children);
}

/**
 * One line in place of a section that has no data.
 * @param {{id: string, title: string}} head
 * @param {string} reason the cause and the remedy
 */
export function absentSection({id, title}, reason) {
  return html(
      'section', {id, class: 'absent'}, html('h2', {}, title),
      html('p', {}, reason));
}

/** @param {string} title @param {...(Child|Child[])} children */
export function panel(title, ...children) {
  return html('div', {class: 'panel'}, html('h3', {}, title), ...children);
}

/** @param {...Child} panels side by side, where there is room */
export function columns(...panels) {
  return html('div', {class: 'columns'}, panels);
}

/** @param {...(Child|Child[])} children small print */
export function remark(...children) {
  return html('p', {class: 'remark'}, ...children);
}

/** @param {...(Child|Child[])} children which only paper shows */
export function printRemark(...children) {
  return html('p', {class: 'remark on-paper'}, ...children);
}

/** @param {string} label @param {() => void} open */
export function linkButton(label, open) {
  const button = html('button', {class: 'link'}, label);

  button.onclick = open;
  return button;
}

/**
 * A `wide` tile has room for a sentence as its detail.
 * @param {({label: string, value: Child, detail?: Child, wide?: boolean}|
 *     false)[]} items
 */
export function tiles(items) {
  return html(
      'dl', {class: 'tiles'},
      items.map(
          item => item &&
              html('div', {class: item.wide && 'wide'},
                   html('dt', {}, item.label),
                   html('dd', {class: 'big'}, item.value),
                   html('dd', {}, item.detail))));
}

const BUTTONS_MAX = 8;
/** @type {Map<string, string>} what was last chosen under each label */
const CHOICES = new Map();

/**
 * Buttons that choose what is shown beneath them, or a menu if they are many.
 * One that is made again with the same `label` keeps its choice.
 * @template {{label: string}} Option
 * @param {string} label
 * @param {Option[]} options at least one
 * @param {(option: Option) => Child|Child[]} show
 */
export function chooser(label, options, show) {
  const shown = html('div');
  const menu = html(
      'select', {'aria-label': label},
      options.map(option => html('option', {}, option.label)));
  const buttons = options.map(option => html('button', {}, option.label));
  /** @param {number} index */
  const choose = index => {
    CHOICES.set(label, options[index].label);
    menu.selectedIndex = index;
    buttons.forEach(
        (one, i) => one.setAttribute('aria-pressed', `${i === index}`));
    refill(
        shown,
        options.length > 1 &&
            printRemark(
                `${label}: ${options[index].label}. Not printed: `,
                options.filter((_, i) => i !== index)
                    .map(other => other.label)
                    .join(', '),
                '.'),
        show(options[index]));
  };
  const kept = options.findIndex(one => one.label === CHOICES.get(label));

  menu.onchange = () => choose(menu.selectedIndex);
  buttons.forEach((button, i) => button.onclick = () => choose(i));
  choose(Math.max(kept, 0));
  return html(
      'div', {},
      options.length > 1 &&
          html(
              'div', {class: 'chooser', role: 'group'}, html('span', {}, label),
              options.length > BUTTONS_MAX ? menu : buttons),
      shown);
}

/**
 * Buttons that show one of several sheets. The others are only hidden, so each
 * keeps its state, and paper gets them all.
 * @param {{label: string, content: Child|Child[]}[]} sheets at least one
 * @returns {{element: HTMLElement, choose: (index: number) => void}}
 */
export function tabs(sheets) {
  const buttons = sheets.map(({label}) => html('button', {}, label));
  const panes = sheets.map(
      ({label, content}) => html(
          'div', {class: 'sheet'}, html('h3', {class: 'on-paper'}, label),
          content));
  /** @param {number} index */
  const choose = index => buttons.forEach((button, i) => {
    button.setAttribute('aria-pressed', `${i === index}`);
    panes[i].classList.toggle('chosen', i === index);
  });

  buttons.forEach((button, i) => button.onclick = () => choose(i));
  choose(0);
  return {
    element: html(
        'div', {}, html('div', {class: 'chooser', role: 'group'}, buttons),
        panes),
    choose,
  };
}

// A browser leaves what is folded away off the paper, without a word.
addEventListener('beforeprint', () => {
  for (const details of document.querySelectorAll('details'))
    details.open = true;
});
