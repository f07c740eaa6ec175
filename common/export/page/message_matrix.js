// Who sends how much to whom: senders down, receivers across.

import {prepareCanvas} from './canvas.js';
import {themeColour} from './colours.js';
import {element, fill} from './dom.js';
import {counted, formatBytes} from './format.js';

/** @typedef {import('./data.js').Messages} Messages */

const MATRIX_MARGIN = 32;
const RANK_LABEL_WIDTH = 36;

/** @param {Messages} messages */
const cellsAcross = ({ranks, size}) => Math.ceil(ranks / size);

/** @param {Messages} messages */
const cellSide = messages =>
  (element('matrix').clientWidth - MATRIX_MARGIN) / cellsAcross(messages);

/** @param {Messages} messages @param {number} x @param {number} y */
export function describeMessages(messages, x, y) {
  const {ranks, size, cells} = messages;
  const [from, to] = [y, x].map(at => Math.floor((at - MATRIX_MARGIN) / cellSide(messages)));
  if (from < 0 || to < 0) return null;
  const at = 2 * (from * cellsAcross(messages) + to);
  const [sender, receiver] = [from * size, to * size].map(first =>
    (size > 1 ? `ranks ${first}-${Math.min(first + size, ranks) - 1}` : `rank ${first}`));
  return [`From ${sender} to ${receiver}`,
    `${counted(cells[at], 'message')}, ${formatBytes(cells[at + 1])}`];
}

/**
 * A cell with any message shows, however few its bytes are.
 * @param {Messages} messages
 */
export function paintMessages(messages) {
  const {size, cells} = messages;
  const {pen} = prepareCanvas(element('matrix'));
  const [across, side] = [cellsAcross(messages), cellSide(messages)];
  const greatest = Math.max(...cells.filter((_, at) => at % 2));
  const gap = side > 10 ? 1 : 0;
  for (let cell = 0; cell < across * across; cell++) {
    const [count, bytes] = cells.slice(2 * cell, 2 * cell + 2);
    pen.globalAlpha = count ? 0.2 + 0.8 * (bytes / greatest || 0) : 1;
    pen.fillStyle = themeColour(count ? '--link' : '--panel');
    pen.fillRect(MATRIX_MARGIN + cell % across * side,
      MATRIX_MARGIN + Math.floor(cell / across) * side, side - gap, side - gap);
  }
  pen.globalAlpha = 1;
  pen.fillStyle = themeColour('--faint');
  pen.textAlign = 'center';
  for (let cell = 0; cell < across; cell += Math.ceil(RANK_LABEL_WIDTH / side)) {
    const middle = MATRIX_MARGIN + (cell + 0.5) * side;
    pen.fillText(String(cell * size), middle, MATRIX_MARGIN - 10);
    pen.fillText(String(cell * size), MATRIX_MARGIN / 2, middle);
  }
  const shared = size > 1 ? ` A cell has ${size} senders and ${size} receivers.` : '';
  fill('matrix-note', 'Senders down, receivers across. ',
    `The strongest colour stands for ${formatBytes(greatest)}.${shared}`);
}
