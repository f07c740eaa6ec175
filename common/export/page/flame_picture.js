// Paints the rows of the flame graph that are in view, and finds the box at a point.

import {fitText, prepareCanvas} from './canvas.js';
import {LABEL_COLOUR, themeColour} from './colours.js';
import {frameOf} from './data.js';
import {element} from './dom.js';

/** @typedef {import('./shape.js').Box} Box */

export const ROW_HEIGHT = 19;
const NARROWEST_LABELLED = 28;

/**
 * @param {Box[][]} rows
 * @param {(box: Box) => ?string} colourOf null for a box that is to stand back
 */
export function paintFlame(rows, colourOf) {
  const scroller = element('scroller');
  element('extent').style.height = `${rows.length * ROW_HEIGHT}px`;
  element('frames').style.height = `${scroller.clientHeight}px`;
  const {pen, height} = prepareCanvas(element('frames'));
  const {scrollTop} = scroller;
  const [ink, muted] = ['--ink', '--muted'].map(themeColour);
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT));
  for (const box of rows.slice(first, first + height / ROW_HEIGHT + 2).flat()) {
    const y = box.row * ROW_HEIGHT - scrollTop;
    const colour = colourOf(box);
    pen.fillStyle = colour || muted;
    pen.fillRect(box.x, y, box.width > 3 ? box.width - 1 : box.width, ROW_HEIGHT - 1);
    if (box.width <= NARROWEST_LABELLED) continue;
    const label = box.rest ? 'small frames' : frameOf(box.stack).label;
    pen.fillStyle = colour ? LABEL_COLOUR : ink;
    pen.fillText(fitText(pen, label, box.width - 9), box.x + 4, y + ROW_HEIGHT / 2);
  }
}

/** @param {Box[][]} rows @param {number} x @param {number} y within the canvas */
export function boxAt(rows, x, y) {
  const boxes = rows[Math.floor((y + element('scroller').scrollTop) / ROW_HEIGHT)] || [];
  return boxes.find(box => x >= box.x && x < box.x + box.width);
}

/** @param {number} row */
export function scrollToRow(row) {
  const scroller = element('scroller');
  const y = row * ROW_HEIGHT;
  if (y < scroller.scrollTop || y > scroller.scrollTop + scroller.clientHeight * 0.7) {
    scroller.scrollTop = y - scroller.clientHeight / 4;
  }
}
