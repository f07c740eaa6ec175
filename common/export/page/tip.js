// The tooltip. It describes what is under the pointer now, also when that moves and the pointer
// does not.

import {element, fill} from './dom.js';

/** @typedef {(x: number, y: number) => ?string[]} Describer gives a title and lines, or null */

/** @type {Map<Element | null, Describer>} */
const describers = new Map();

/** @type {?{x: number, y: number}} */
let pointer = null;

/** @param {string} id @param {Describer} describe takes a point within that element */
export const addTips = (id, describe) => describers.set(element(id), describe);

/** @param {{x: number, y: number}} point in the window */
function describePoint({x, y}) {
  const target = document.elementFromPoint(x, y);
  const describe = describers.get(target);
  if (!target || !describe) return null;
  const {left, top} = target.getBoundingClientRect();
  return describe(x - left, y - top);
}

export function refreshTip() {
  const tip = element('tip');
  const description = pointer && describePoint(pointer);
  tip.hidden = !description;
  if (!pointer || !description) return;
  const {x, y} = pointer;
  fill('tip-name', description[0]);
  fill('tip-text', description.slice(1).filter(Boolean).join('\n'));
  tip.style.left = '0';
  const fitsBelow = y + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${y + (fitsBelow ? 18 : -10 - tip.offsetHeight)}px`;
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 8))}px`;
}

export function followPointer() {
  addEventListener('mousemove', event => {
    pointer = {x: event.clientX, y: event.clientY};
    refreshTip();
  });
  document.documentElement.addEventListener('mouseleave', () => {
    pointer = null;
    refreshTip();
  });
}
