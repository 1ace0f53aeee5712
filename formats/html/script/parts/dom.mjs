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
 * @param {HTMLElement} element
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
 * Lets the up and down keys move among the buttons of a list, as the tab key does.
 * @param {HTMLElement} list
 */
export function moveFocusByArrows(list) {
  list.addEventListener('keydown', (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const buttons = [...list.querySelectorAll('button')];
    const index = buttons.findIndex((button) => button === event.target);
    if (!step || index < 0) return;
    buttons[index + step]?.focus();
    event.preventDefault();
  });
}
