// The summary: what hpc-report says of a run when no question is asked.

import {activityColour} from './colours.js';
import {data, places} from './data.js';
import {fill, make, makeBarCell, makeFigures, makeKey, makeTable} from './dom.js';
import {
  formatCost, formatInColumn, formatNumber, formatPercent, formatSeconds, sourceOf,
} from './format.js';
import {makeLinkedCell, makePlaceCell} from './place_cell.js';
import {currentColumn, currentMetric} from './state.js';

/** @typedef {import('./data.js').Overview} Overview */
/** @typedef {import('./data.js').Section} Section */
/** @typedef {import('./data.js').SectionRow} SectionRow */

/** @param {Overview} overview */
function makeHeadline({elapsed, runs, parallelEfficiency, loadBalance, communication}) {
  const metric = currentMetric();
  const figures = [[`Total ${metric.name}`, formatCost(metric, metric.total)]];
  if (elapsed) figures.push([runs > 1 ? 'Mean elapsed' : 'Elapsed', formatSeconds(elapsed)]);
  const percentages = {
    'Parallel efficiency': parallelEfficiency,
    'Load balance': loadBalance,
    'Communication efficiency': communication,
  };
  for (const [term, percent] of Object.entries(percentages)) {
    if (typeof percent === 'number') figures.push([term, `${percent.toFixed(0)}%`]);
  }
  return make('div.headline', makeFigures(figures));
}

/** @param {SectionRow} row */
const describeShare = ({place, self}) =>
  `${places[place].name} ${formatPercent(self / currentMetric().total)}`;

/** @param {Section | undefined} section those of its rows that can be seen in a bar */
const visibleRows = section =>
  (section ? section.rows.filter(({self}) => self / currentMetric().total >= 0.0005) : []);

/** @param {Overview} overview */
function makeActivities({sections}) {
  const strip = make('div.strip');
  const keys = visibleRows(sections.activities).map(row => {
    const {name} = places[row.place];
    const segment = make('span');
    segment.style.background = activityColour(name);
    segment.style.flexGrow = String(100 * row.self / currentMetric().total);
    segment.title = describeShare(row);
    strip.append(segment);
    const kinds = name === 'MPI' ? visibleRows(sections.mpi_kinds).map(describeShare) : [];
    const detail = kinds.length ? [make('small', ` (${kinds.join(', ')})`)] : [];
    return makeKey(activityColour(name), describeShare(row), ...detail);
  });
  return keys.length ? make('div.activities', strip, make('p', ...keys)) : '';
}

/**
 * @param {SectionRow} row
 * @param {number} column
 * @param {SectionRow | undefined} previous of a path
 */
function makeSectionName(row, column, previous) {
  const place = places[row.place];
  if (row.caller !== undefined) {
    const detail = `${sourceOf(place)} in ${places[row.caller].label}`;
    return makeLinkedCell(place, {detail, column});
  }
  const cell = makeLinkedCell(place, {column});
  if (previous && row.depth > 0) {
    cell.prepend(make('small', row.depth > previous.depth + 1 ? '⋯ ' : '↳ '));
  }
  return cell;
}

/** @param {Section} section @param {string} key */
function makeSection(section, key) {
  const part = section.isInclusive ? 'inclusive' : 'self';
  const {column = currentColumn()} = section;
  const metric = data.metrics[column];
  const greatest = Math.max(...section.rows.map(row => Math.abs(row[part])));
  const rows = section.rows.map((row, i) => make('tr',
    make('td.figure', formatInColumn(metric, row[part])),
    makeBarCell(row[part] / greatest, formatPercent(row[part] / metric.total)),
    makeSectionName(row, column, key === 'hot_path' ? section.rows[i - 1] : undefined)));
  return make(`div.card.${key}`, makeTable([section.heading, '', section.title], rows));
}

/** @param {Section} section */
function makeVariables(section) {
  const rows = section.rows.map(({place, inclusive, counter}) => make('tr',
    make('td.figure', formatNumber(inclusive)),
    makePlaceCell(places[place], places[place].label, counter || '')));
  return make('div.card', makeTable([section.heading, section.title], rows));
}

function showSummary() {
  const {overview} = currentMetric();
  if (!overview) {
    fill('overview', make('p.note', 'Only the first metrics have a summary; see the other views.'));
    return;
  }
  const findings = overview.findings.map(({text, command}) =>
    make('p.finding', make('span', `${text}.`), make('code', command)));
  const cards = overview.tables.flatMap(key => {
    const section = overview.sections[key];
    if (!section) return [];
    return [key === 'variables' ? makeVariables(section) : makeSection(section, key)];
  });
  fill('overview', makeHeadline(overview), makeActivities(overview),
    overview.gpu && make('p', overview.gpu), ...findings, make('div.cards', ...cards));
}

/** @type {import('./page.js').View} */
export const summaryView = {show: showSummary, focus: 'overview', keys: {}};
