// Builds elements. A string always becomes text, never markup.

/** @typedef {Node|string|false|null|undefined} Child */
/** @typedef {Record<string, string|number|boolean|undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes those that are false or undefined are left out
 * @param {(Child|Child[])[]} children
 */
function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false)
      element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child|Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...(Child|Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);

  return populate(element, attributes, children);
}

/**
 * @param {Element} element
 * @param {...(Child|Child[])} children which take the place of its own
 */
export function refill(element, ...children) {
  element.replaceChildren();
  populate(element, {}, children);
}

/** @returns {any} the `data` of struct html_page */
export function pageData() {
  return JSON.parse(document.getElementById('data')?.textContent ?? '');
}
