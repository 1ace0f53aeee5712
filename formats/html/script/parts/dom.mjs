// Builds elements from text, never from markup.

/** @typedef {Node | string | false} Child False stands for none. */

/**
 * @param {string} tag With its classes: "span.share.large".
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return fill(element, children);
}

/**
 * An element of SVG.
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function makeShape(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return fill(element, children);
}

/**
 * @template {Element} Filled
 * @param {Filled} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child !== false) element.append(child);
  return element;
}

/**
 * @param {string} classes As in make(): ".link".
 * @param {string} key Names it across redrawing, so that it keeps the focus.
 * @param {() => void} action
 * @param {Child[]} children
 */
export function makeButton(classes, key, action, ...children) {
  const button = make(`button${classes}`, { type: 'button', 'data-key': key }, ...children);
  button.addEventListener('click', action);
  return button;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Whether it can have the focus: it is shown, and not disabled.
 * @param {Element} element
 */
export const isUsable = (element) =>
  element.getClientRects().length > 0 && !element.matches(':disabled');

/**
 * Brings a row of a table into its window, below the headings, and scrolls nothing else.
 * @param {HTMLElement} area
 * @param {Element} row
 */
export function scrollWithin(area, row) {
  const { top } = area.getBoundingClientRect();
  const box = row.getBoundingClientRect();
  if (box.top >= top + box.height && box.bottom <= top + area.clientHeight) return;
  area.scrollTop += box.top - top - area.clientHeight / 3;
}

/**
 * A long list is one stop of the tab key. Its other buttons must have a tabindex of -1.
 * @param {HTMLElement} list
 * @param {HTMLElement | null} button
 */
export function setTabStop(list, button) {
  list.querySelector('[tabindex="0"]')?.setAttribute('tabindex', '-1');
  button?.setAttribute('tabindex', '0');
}

/**
 * Lets the up and down keys, and those for pages, move among the buttons of a list.
 * @param {HTMLElement} list
 */
export function moveFocusByArrows(list) {
  list.addEventListener('keydown', (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (!step || event.altKey || event.metaKey || event.ctrlKey) return;
    const buttons = [...list.querySelectorAll('button')].filter((button) => !button.hidden);
    const index = buttons.findIndex((button) => button === event.target);
    const next = buttons[Math.min(Math.max(index + step, 0), buttons.length - 1)];
    if (next?.hasAttribute('tabindex')) setTabStop(list, next);
    next?.focus();
    event.preventDefault();
  });
}
