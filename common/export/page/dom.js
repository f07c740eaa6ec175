// Building the document. Strings become text nodes, so no name can become markup.

/** @typedef {Node | string} Content */

/** @param {string} id */
export const element = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = id => /** @type {HTMLInputElement} */ (element(id));

/** @param {string} id @param {...Content} content */
export const fill = (id, ...content) => element(id).replaceChildren(...content);

/**
 * @param {string} selector a tag, and any classes: "td.figure"
 * @param {...Content} content
 */
export function make(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...content);
  return made;
}

/** @param {() => void} action @param {...Content} content */
export function makeLink(action, ...content) {
  const link = make('a.link', ...content);
  link.setAttribute('href', '#');
  link.addEventListener('click', event => {
    event.preventDefault();
    event.stopPropagation();
    action();
  });
  return link;
}

/** @param {string} colour @param {...Content} content */
export function makeKey(colour, ...content) {
  const swatch = make('i');
  swatch.style.background = colour;
  return make('span.key', swatch, ...content);
}

/**
 * A cell whose background is a bar.
 * @param {number} share
 * @param {string} text
 */
export function makeBarCell(share, text) {
  const cell = make('td.figure.bar', text);
  cell.style.setProperty('--share', `${100 * Math.min(1, Math.abs(share) || 0)}%`);
  return cell;
}

/** @param {Content[]} titles all but the last are of figures @param {HTMLElement[]} rows */
export function makeTable(titles, rows) {
  const last = titles.length - 1;
  const heads = titles.map((title, i) => make(i < last ? 'th.figure' : 'th.name', title));
  return make('table', make('thead', make('tr', ...heads)), make('tbody', ...rows));
}

/** @param {string[][]} figures pairs of a term and its value */
export function makeFigures(figures) {
  const items = figures.map(([term, value]) => make('div', make('dt', term), make('dd', value)));
  return make('dl', ...items);
}

/** @param {string} id @param {string[]} texts the values are their positions */
export const fillOptions = (id, texts) =>
  fill(id, ...texts.map((text, position) => new Option(text, String(position))));
