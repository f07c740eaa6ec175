// The timeline: its layers, zoom and tooltips.

import {activityColour, NEUTRAL_COLOUR, paletteColour, themeColour} from './colours.js';
import {data, places} from './data.js';
import {element, fill, fillOptions, makeKey} from './dom.js';
import {counted, formatPercent, formatSeconds, locationOf} from './format.js';
import {describeMiss, matchingPlaces} from './search.js';
import {go, state} from './state.js';
import {AXIS_HEIGHT, paintTimeline} from './timeline_picture.js';
import {addTips} from './tip.js';

/** @typedef {import('./data.js').Timeline} Timeline */
/** @typedef {import('./data.js').Layer} Layer */

const EMPTY_MARK = '0';
const FIRST_SUBJECT_MARK = '2'.charCodeAt(0);
const KEYS_IN_LEGEND = 8;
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
 * By mark. With a search, only matches have colours.
 * @param {Layer} layer
 */
function subjectsOf(layer) {
  const matcher = matchingPlaces();
  const muted = themeColour('--muted');
  return new Map(layer.subjects.map(({place, share}, position) => {
    const {name} = places[place];
    const own = layer.depth === 0 ? activityColour(name) : paletteColour(position);
    const isMatch = matcher.has(places[place]);
    const subject = {place: places[place], share, isMatch, colour: isMatch ? own : muted};
    return [String.fromCharCode(FIRST_SUBJECT_MARK + position), subject];
  }));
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
  const subjects = subjectsOf(layer);
  const columns = layer.cells[0].length;
  const to = Math.min(state.to || columns, columns);
  plot.columns = columns;
  plot.window = {from: state.from < to ? state.from : 0, to, step: timeline.duration / columns};
  const keys = [...subjects.values()]
    .filter(({isMatch}) => isMatch)
    .slice(0, KEYS_IN_LEGEND)
    .map(({place, share, colour}) => makeKey(colour, `${place.label} ${formatPercent(share)}`));
  fill('subjects', ...(keys.length || !state.search ? keys : [describeMiss()]));
  const prefersMpi = timeline.noun === 'rank' && layer.depth === 0;
  const rule = prefersMpi ? ' MPI hides the OpenMP threads that wait for it.' : '';
  fill('timeline-note', `${describeBinning(timeline)}${rule} Drag to zoom; Escape goes back.`);
  element('whole-run').toggleAttribute('disabled', to - plot.window.from === columns);
  const otherColour = state.search ? themeColour('--muted') : NEUTRAL_COLOUR;
  plot.grid = paintTimeline(timeline.lanes, layer.cells, plot.window, mark => {
    const subject = subjects.get(mark);
    if (subject) return subject.colour;
    return mark === EMPTY_MARK ? null : otherColour;
  });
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
