// The timeline: its layers, zoom and tooltips.

import {findAnswer} from './answers.js';
import {
  activityColour, MATCH_COLOUR, NEUTRAL_COLOUR, paletteColour, themeColour,
} from './colours.js';
import {data, frameOf, callerOf, places} from './data.js';
import {element, fill, fillOptions, makeKey, makeLink} from './dom.js';
import {counted, formatPercent, formatSeconds, locationOf} from './format.js';
import {describeMiss, describeNames, matchingPlaces} from './search.js';
import {go, state} from './state.js';
import {AXIS_HEIGHT, paintTimeline} from './timeline_picture.js';
import {addTips} from './tip.js';

/** @typedef {import('./data.js').Timeline} Timeline */
/** @typedef {import('./data.js').Layer} Layer */

const EMPTY_MARK = '0';
const FIRST_SUBJECT_MARK = '2'.charCodeAt(0);
const PATH_DIGITS = '~'.charCodeAt(0) - '0'.charCodeAt(0) + 1;
const MATCH_MARK = '!';
const KEYS_IN_LEGEND = 8;
const MOST_WAITED_FOR = 3;
const FEWEST_CELLS = 4;

/** What is on the screen. */
const plot = {
  grid: {left: 0, cellWidth: 1, laneHeight: 1},
  window: {from: 0, to: 0, step: 0},
  columns: 0,
};

/** @param {Timeline} timeline */
const currentLayer = ({layers}) => layers[state.layer] || layers[0];

/** @param {Layer} layer */
function nameOfLayer({depth}) {
  if (depth === null) return 'innermost function';
  return depth ? `function at depth ${depth}` : 'activity';
}

/**
 * The share of the window's traced cells that each mark has.
 * @param {string[]} cells
 * @returns {(mark: string) => number}
 */
function sharesInWindow(cells) {
  const counts = new Map();
  for (const marks of cells) {
    for (const mark of marks.slice(plot.window.from, plot.window.to)) {
      counts.set(mark, (counts.get(mark) || 0) + 1);
    }
  }
  const traced = cells.length * (plot.window.to - plot.window.from) - (counts.get(EMPTY_MARK) || 0);
  return mark => (counts.get(mark) || 0) / traced;
}

const isZoomed = () => plot.window.to - plot.window.from < plot.columns;

/**
 * @typedef {object} Picture
 * @property {string[]} cells
 * @property {Map<string, string>} colours by mark
 * @property {string} otherColour
 * @property {import('./dom.js').Content[]} keys
 */

/**
 * The shares of the whole run are exact, and those of a zoom are of its cells.
 * @param {Layer} layer
 */
function pictureOfLayer(layer) {
  const shareOf = sharesInWindow(layer.cells);
  const subjects = layer.subjects.map(({place, share}, position) => {
    const mark = String.fromCharCode(FIRST_SUBJECT_MARK + position);
    const {name, label} = places[place];
    const colour = layer.depth === 0 ? activityColour(name) : paletteColour(position);
    return {mark, label, colour, shown: shareOf(mark), share: isZoomed() ? shareOf(mark) : share};
  });
  const keys = subjects.filter(({shown}) => shown).sort((a, b) => b.shown - a.shown)
    .slice(0, KEYS_IN_LEGEND)
    .map(({label, share, colour}) => makeKey(colour, `${label} ${formatPercent(share)}`));
  const colours = new Map(subjects.map(({mark, colour}) => [mark, colour]));
  return {cells: layer.cells, colours, otherColour: NEUTRAL_COLOUR, keys};
}

/**
 * A cell matches if what takes most of it does, in any layer, or if that is called by a match.
 * @param {Timeline} timeline
 * @returns {Picture}
 */
function pictureOfMatches({layers, pathCells}) {
  const matching = matchingPlaces();
  /** @param {number} stack */
  const liesInMatch = stack => {
    while (stack && !matching.has(frameOf(stack))) stack = callerOf(stack);
    return stack > 0;
  };
  const pathMatches = (data.timelinePaths || []).map(liesInMatch);
  const subjectMatches = layers.map(({subjects}) =>
    subjects.map(({place}) => matching.has(places[place])));
  /** @param {number} lane @param {number} column */
  const isMatch = (lane, column) => {
    const [high, low] = [0, 1].map(digit =>
      pathCells[lane].charCodeAt(2 * column + digit) - EMPTY_MARK.charCodeAt(0));
    return pathMatches[high * PATH_DIGITS + low] || layers.some(({cells}, layer) =>
      subjectMatches[layer][cells[lane].charCodeAt(column) - FIRST_SUBJECT_MARK]);
  };
  const cells = layers[0].cells.map((marks, lane) =>
    [...marks].map((mark, column) => (isMatch(lane, column) ? MATCH_MARK : mark)).join(''));
  const share = formatPercent(sharesInWindow(cells)(MATCH_MARK));
  const key = makeKey(MATCH_COLOUR, `“${state.search}” ${share}`);
  const keys = matching.size ? [key, describeNames([...matching])] : [describeMiss()];
  const colours = new Map([[MATCH_MARK, MATCH_COLOUR]]);
  return {cells, colours, otherColour: themeColour('--muted'), keys};
}

/** The first functions of the blame, whose placeholders have no module. Each leads to its cells. */
function showWaitedFor() {
  const answer = findAnswer('hpc-report --blame');
  const table = answer && answer.parts.find(part => typeof part !== 'number');
  if (!table || typeof table === 'number') return;
  const {labels = [], columns: [seconds]} = table;
  const links = seconds.cells
    .map((cell, row) => ({cost: parseFloat(String(cell)), place: places[labels[4 * row]]}))
    .filter(({cost, place}) => cost > 0 && place.module)
    .slice(0, MOST_WAITED_FOR)
    .flatMap(({cost, place: {label, functionId}}, position) => [position ? ', ' : '',
      makeLink(() => go({search: label, only: functionId}), label),
      ` ${formatSeconds(cost)}`]);
  if (links.length) fill('waited-for', 'Waited for, in the whole run: ', ...links);
}

/** @param {Timeline} timeline */
function describeBinning({laneSize, noun}) {
  const lanes = laneSize > 1 ? `Binned: ${counted(laneSize, noun)} in a lane. ` : '';
  const step = formatSeconds(plot.window.step);
  return `${lanes}Time is binned: each ${step} shows what took most of it.`;
}

function showTimeline() {
  const {timeline} = data;
  if (!timeline) {
    fill('no-timeline', data.whyNoTimeline || '');
    return;
  }
  const layer = currentLayer(timeline);
  const columns = layer.cells[0].length;
  const to = Math.min(state.to || columns, columns);
  plot.columns = columns;
  plot.window = {from: state.from < to ? state.from : 0, to, step: timeline.duration / columns};
  const {cells, colours, otherColour, keys} =
    state.search ? pictureOfMatches(timeline) : pictureOfLayer(layer);
  fill('subjects', ...keys);
  const prefersMpi = timeline.noun !== 'thread' && layer.depth === 0;
  fill('timeline-note', [
    describeBinning(timeline),
    prefersMpi ? 'MPI hides the OpenMP threads that wait for it.' : '',
    state.search || isZoomed() ? 'Percentages are of the cells shown.' : '',
    'Drag to zoom; Escape goes back.',
  ].filter(Boolean).join(' '));
  element('whole-run').toggleAttribute('disabled', !isZoomed());
  plot.grid = paintTimeline(timeline.lanes, cells, plot.window,
    mark => (mark === EMPTY_MARK ? null : colours.get(mark) || otherColour));
}

/** @param {number} x within the canvas */
const columnAt = x => plot.window.from + (x - plot.grid.left) / plot.grid.cellWidth;

/** @param {Timeline} timeline @param {number} x @param {number} y */
function describeCell(timeline, x, y) {
  const layer = currentLayer(timeline);
  const lane = Math.floor((y - AXIS_HEIGHT) / plot.grid.laneHeight);
  const column = Math.floor(columnAt(x));
  const mark = x >= plot.grid.left && layer.cells[lane] && layer.cells[lane][column];
  if (!mark) return null;
  const when = `${timeline.lanes[lane]} at ${formatSeconds(column * plot.window.step)}`;
  const subject = layer.subjects[mark.charCodeAt(0) - FIRST_SUBJECT_MARK];
  if (!subject) return [mark === EMPTY_MARK ? 'Nothing traced' : 'A rarer function', when];
  return [places[subject.place].name, when, locationOf(places[subject.place])];
}

/**
 * Shows `count` cells, or as near to that as there are.
 * @param {number} first
 * @param {number} count
 */
function showCells(first, count) {
  const size = Math.min(Math.max(Math.round(count), FEWEST_CELLS), plot.columns);
  const from = Math.min(Math.max(Math.round(first), 0), plot.columns - size);
  go({from, to: size === plot.columns ? 0 : from + size});
}

/** @param {number} shift of the middle, in windows @param {number} factor of the size */
function moveWindow(shift, factor) {
  const {from, to} = plot.window;
  const size = to - from;
  showCells(from + size * (shift + (1 - factor) / 2), size * factor);
}

function followDrags() {
  const canvas = element('lanes');
  const band = element('band');
  let start = NaN;
  canvas.addEventListener('pointerdown', event => {
    if (event.button !== 0) return;
    start = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', ({offsetX}) => {
    band.hidden = Number.isNaN(start);
    band.style.left = `${Math.min(start, offsetX)}px`;
    band.style.width = `${Math.abs(offsetX - start)}px`;
  });
  canvas.addEventListener('pointerup', ({offsetX}) => {
    const first = Math.max(columnAt(Math.min(start, offsetX)), plot.window.from);
    const last = Math.min(columnAt(Math.max(start, offsetX)), plot.window.to);
    if (Math.abs(offsetX - start) > 4) showCells(first, last - first);
  });
  canvas.addEventListener('lostpointercapture', () => {
    start = NaN;
    band.hidden = true;
  });
}

function startTimeline() {
  const {timeline} = data;
  element('timeline').classList.toggle('empty', !timeline);
  if (!timeline) return;
  fillOptions('layer', timeline.layers.map(nameOfLayer));
  addTips('lanes', (x, y) => describeCell(timeline, x, y));
  element('whole-run').addEventListener('click', () => showCells(0, Infinity));
  followDrags();
  showWaitedFor();
}

/** @type {import('./page.js').View} */
export const timelineView = {
  start: startTimeline,
  show: showTimeline,
  focus: 'plot',
  keys: {
    ArrowLeft: () => moveWindow(-0.25, 1),
    ArrowRight: () => moveWindow(0.25, 1),
    ArrowDown: () => moveWindow(0, 0.5),
    ArrowUp: () => moveWindow(0, 2),
    Escape: () => go(state.to ? {from: 0, to: 0} : {search: ''}),
  },
};
