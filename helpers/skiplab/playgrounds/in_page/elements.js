// Finding the page's elements, each with its type.

/**
 * @template {Element} Kind
 * @param {string} selector @param {new () => Kind} kind @returns {Kind}
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (element instanceof kind) return element;
  throw new TypeError(`The page has no ${kind.name} that matches ${selector}.`);
}

/** An unchanged text is left alone, or a screen reader would say it again. @param {string} selector @param {string} text */
export function say(selector, text) {
  const element = find(selector, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}
