// The table of functions and loops, and the pane with the callers and source of the selected row.

import {data} from './data.js';
import {element, fill, make, makeBarCell, makeFigures, makeLink, makeTable} from './dom.js';
import {
  counted, describeFolding, formatInColumn, formatPercent, locationOf, titlesOf,
} from './format.js';
import {remembering} from './memo.js';
import {makeLinkedCell, makePlaceCell} from './place_cell.js';
import {describeMiss} from './search.js';
import {makeSource} from './source.js';
import {amend, currentColumn, go, state} from './state.js';
import {callersOf, excessOf, listTableRows} from './table_rows.js';

/** @typedef {import('./table_rows.js').TableRow} TableRow */

const ROWS_AT_ONCE = 200;
const SHOWN_CALLERS = 50;

const sortedRows = remembering(listTableRows);

/** What is on the screen. More rows are added as they are needed. */
const listing = {rows: /** @type {TableRow[]} */ ([]), position: 0, body: make('tbody')};

/** @param {string} sort @param {string} title */
function makeSortLink(sort, title) {
  const isCurrent = state.sort === sort;
  const isUsual = state.order === 'usual';
  const arrow = isUsual === (sort === 'name') ? ' ▲' : ' ▼';
  const order = isCurrent && isUsual ? 'reversed' : 'usual';
  const link = makeLink(() => go({sort, order, row: ''}), title, isCurrent ? arrow : '');
  link.id = `sort-${sort}`;
  return link;
}

/** @param {TableRow} tableRow */
function makeTableRow(tableRow) {
  const {id, row, place, costs} = tableRow;
  const {metric} = costs;
  const cells = [costs.self[row], costs.inclusive[row]].flatMap(cost => [
    make('td.figure', formatInColumn(metric, cost)),
    makeBarCell(cost / metric.total, formatPercent(cost / metric.total)),
  ]);
  if (costs.ranks > 1) {
    cells.push(make('td.figure.optional', formatInColumn(metric, excessOf(tableRow))));
  }
  const [title, detail] = titlesOf(place);
  const made = make('tr', ...cells, makePlaceCell(place, title, detail));
  made.addEventListener('click', () => go({row: id}));
  return made;
}

/** @param {number} count */
function extendListing(count) {
  const {rows, body} = listing;
  for (const row of rows.slice(body.children.length, count)) body.append(makeTableRow(row));
}

/** @param {TableRow[]} rows */
function restartListing(rows) {
  const heads = [
    make('th.figure', makeSortLink('self', 'Excl.')), make('th'),
    make('th.figure', makeSortLink('inclusive', 'Incl.')), make('th'),
  ];
  if (rows.length && rows[0].costs.ranks > 1) {
    const head = make('th.figure.optional', makeSortLink('excess', 'Above mean'));
    head.title = 'How far the greatest inclusive cost of one rank or thread lies above the mean';
    heads.push(head);
  }
  heads.push(make('th.name', makeSortLink('name', 'Name')));
  listing.rows = rows;
  listing.body = make('tbody');
  fill('listing', make('table', make('thead', make('tr', ...heads)), listing.body));
  element('listing').scrollTop = 0;
}

/** @param {TableRow} tableRow */
function makeCallers(tableRow) {
  const {metric, inclusive} = tableRow.costs;
  const whole = inclusive[tableRow.row];
  /** @param {number} cost @param {HTMLElement} name */
  const makeRow = (cost, name) => make('tr', make('td.figure', formatInColumn(metric, cost)),
    makeBarCell(cost / whole, formatPercent(cost / whole)), name);
  const callers = callersOf(tableRow);
  const shown = callers.slice(0, SHOWN_CALLERS);
  const rows = shown.map(({place, cost}) => makeRow(cost, makeLinkedCell(place)));
  const rest = shown.reduce((left, {cost}) => left - cost, whole);
  if (Math.abs(rest / whole) > 1e-6) {
    const isCut = tableRow.table.callers.folded > 0 || shown.length < callers.length;
    rows.push(makeRow(rest, make('td.name', make('small', isCut ? 'others' : 'no caller'))));
  }
  const title = tableRow.place.isLoop ? 'Caller of its function' : 'Caller';
  return make('div.callers', makeTable(['Incl.', '', title], rows));
}

/** @param {TableRow} tableRow */
function showSelection(tableRow) {
  const {row, place, costs} = tableRow;
  const showPaths = () => go({view: 'flame', search: place.name, zoom: 0, details: 'matches'});
  fill('selection',
    make('h2', place.isLoop ? `${titlesOf(place)[0]} in ${place.name}` : place.name),
    make('p.note', locationOf(place), ' · ', makeLink(showPaths, 'Find in the flame graph')),
    makeFigures(costs.figures(row)),
    makeCallers(tableRow),
    ...makeSource(place, costs.column));
  const line = element('selection').querySelector('.source .selected');
  const pane = line && line.closest('.source');
  if (pane && line instanceof HTMLElement) pane.scrollTop = line.offsetTop - pane.clientHeight / 2;
}

function describeListing() {
  if (state.search && !listing.rows.length) return describeMiss(state.search);
  return [
    `${counted(listing.rows.length, state.search ? 'matching row' : 'row')}.`,
    data.functions && state.kind !== 'loops' ? describeFolding(data.functions, 'function') : '',
    data.loops && state.kind !== 'functions' ? describeFolding(data.loops, 'loop') : '',
  ].join(' ').trim();
}

function showTable() {
  const isReversed = state.order !== 'usual';
  const rows = sortedRows(state.kind, currentColumn(), state.search, state.sort, isReversed);
  if (rows !== listing.rows) restartListing(rows);
  fill('table-note', describeListing());
  const before = listing.body.children[listing.position];
  if (before) before.classList.remove('selected');
  listing.position = Math.max(0, rows.findIndex(({id}) => id === state.row));
  extendListing(listing.position + ROWS_AT_ONCE);
  fill('selection');
  if (!rows.length) return;
  showSelection(rows[listing.position]);
  const selected = listing.body.children[listing.position];
  selected.classList.add('selected');
  selected.scrollIntoView({block: 'nearest'});
}

/** @param {number} step */
function moveSelection(step) {
  const next = listing.rows[listing.position + step];
  if (next) amend({row: next.id});
}

function startTable() {
  const pane = element('listing');
  pane.addEventListener('scroll', () => {
    const isNearEnd = pane.scrollTop + 2 * pane.clientHeight > pane.scrollHeight;
    if (isNearEnd) extendListing(listing.body.children.length + ROWS_AT_ONCE);
  });
}

/** @type {import('./page.js').View} */
export const tableView = {
  start: startTable,
  show: showTable,
  focus: 'listing',
  keys: {
    ArrowUp: () => moveSelection(-1),
    ArrowDown: () => moveSelection(1),
    Escape: () => go({search: ''}),
  },
};
