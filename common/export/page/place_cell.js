// The cell that names a function or a loop in any table.

import {make, makeLink} from './dom.js';
import {titlesOf} from './format.js';
import {go} from './state.js';
import {findTableRow} from './table_rows.js';

/** @typedef {import('./data.js').Place} Place */

/** @param {Place} place @param {import('./dom.js').Content} title @param {string} detail */
export function makePlaceCell(place, title, detail) {
  const cell = make('td.name', title, ' ', make('small', detail));
  cell.title = place.name;
  return cell;
}

/**
 * Its name leads to its row in the table, if it has one.
 * @param {Place} place
 */
export function makeLinkedCell(place, detail = titlesOf(place)[1]) {
  const [title] = titlesOf(place);
  const row = findTableRow(place);
  const showRow = () => go({view: 'table', kind: row.split(':')[0], row, search: ''});
  return makePlaceCell(place, row ? makeLink(showRow, title) : title, detail);
}
