// Draws what hpc-report would print. The names in its tables lead to the page's own.

import {data, places} from './data.js';
import {make, makeBarCell} from './dom.js';
import {counted, formatInColumn} from './format.js';
import {makeLinkedCell} from './place_cell.js';

/** @typedef {import('./data.js').PrintedTable} PrintedTable */

/** @param {PrintedTable} table @param {import('./data.js').PrintedColumn} column */
function makeColumnCells(table, {isText, hasBar, cells}) {
  const sizes = cells.map(cell => Math.abs(parseFloat(String(cell))) || 0);
  const greatest = Math.max(...sizes);
  return cells.map((cell, row) => {
    const text = typeof cell === 'number' ? formatInColumn(data.metrics[table.column], cell) : cell;
    if (hasBar) return makeBarCell(sizes[row] / greatest, text);
    return make(isText ? 'td.words' : 'td.figure', text);
  });
}

/** @param {PrintedTable} table */
function kindOf({hasLines, isOwnCode}) {
  if (isOwnCode && data.ownFunctions) return hasLines ? 'ownLines' : 'ownFunctions';
  return hasLines ? 'lines' : 'functions';
}

/** @param {PrintedTable} table @param {number} row */
function makeLabelCell(table, row) {
  const {labels = [], column} = table;
  const place = places[labels[4 * row]];
  const [branches, title, detail] = [1, 2, 3].map(field => data.texts[labels[4 * row + field]]);
  const cell = makeLinkedCell(place, {title, detail: detail.trim(), column, kind: kindOf(table)});
  if (branches) cell.prepend(make('small.branches', branches));
  return cell;
}

/** @param {PrintedTable} table */
function makePrintedTable(table) {
  const {columns, labels, title = '', leftOut} = table;
  const heads = columns.map(column => make(column.isText ? 'th.words' : 'th.figure', column.title));
  const cells = columns.map(column => makeColumnCells(table, column));
  const rows = Array.from({length: table.rows}, (_, row) => make('tr',
    ...cells.map(column => column[row]), labels ? makeLabelCell(table, row) : make('td')));
  const head = make('thead', make('tr', ...heads, make('th.name', title)));
  return make('div.card', make('table', head, make('tbody', ...rows)),
    make('p.note', leftOut ? counted(leftOut, 'more row') : ''));
}

/**
 * Lines whose words are aligned need a font of one width.
 * @param {string} text
 */
const makeLine = text => make(text.includes('  ') ? 'p.aligned' : 'p', text);

/**
 * The heading of the page has said how the run was prepared.
 * @param {import('./data.js').Part[]} parts
 */
export const makeParts = parts => parts
  .filter(part => typeof part !== 'number' || data.texts[part] !== data.preparation)
  .map(part => (typeof part === 'number' ? makeLine(data.texts[part]) : makePrintedTable(part)));
