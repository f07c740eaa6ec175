// The flame graph: zoom, search and keys.

import {MATCH_COLOUR} from './colours.js';
import {ROOT, callerOf, data, frameOf, isComparison} from './data.js';
import {element, fill, makeFigures, makeKey, makeLink} from './dom.js';
import {flameOfComparison} from './flame_of_comparison.js';
import {flameOfRun} from './flame_of_run.js';
import {boxAt, paintFlame, scrollToRow} from './flame_picture.js';
import {counted, describeFolding, locationOf} from './format.js';
import {remembering} from './memo.js';
import {startRankChart} from './rank_chart.js';
import {describeMiss, describeNames, findMatches, matchingPlaces} from './search.js';
import {Shape, depths, liesWithin} from './shape.js';
import {currentColumn, go, holding, state} from './state.js';
import {findTableRow} from './table_rows.js';
import {addTips, refreshTip} from './tip.js';

/** @typedef {import('./shape.js').Box} Box */
/** @typedef {import('./search.js').Matches} Matches */

/**
 * What differs between a run's graph and a comparison's. Figures are pairs of a term and a value.
 * @typedef {object} FlameContent
 * @property {() => import('./costs.js').Costs[]} columns that give the widths
 * @property {() => import('./costs.js').Costs[]} allColumns that can
 * @property {(stack: number) => string} colourOf
 * @property {() => boolean} hasTellingColours which matches should keep
 * @property {() => string[][]} legend pairs of a colour and its meaning
 * @property {(stack: number) => string} tipOf
 * @property {(stacks: number[]) => string} sumOf
 * @property {(stack: number) => string[][]} figuresOf
 * @property {(matches: Matches) => string[][]} figuresOfMatches
 * @property {(stacks: number[]) => void} showAside
 */

const flameContent = isComparison ? flameOfComparison : flameOfRun;

/** @type {(...columns: import('./costs.js').Costs[]) => Shape} */
const shapeOfColumns = remembering((...columns) => new Shape(columns));
/**
 * A search finds the same, whichever of a comparison's sides gives the widths.
 * @type {typeof shapeOfColumns}
 */
const shapeOfAll = remembering((...columns) => new Shape(columns));
const matchesOfQuery = remembering(findMatches);

/** What is on the screen. */
const graph = {
  shape: shapeOfColumns(...flameContent.columns()),
  zoom: ROOT,
  matches: /** @type {?Matches} */ (null),
  rows: /** @type {Box[][]} */ ([]),
};

/** @param {Box} box */
function colourOfBox({stack, rest, isCaller}) {
  const {matches} = graph;
  const hidesMatch = rest && matches && rest.some(callee => matches.leadsToMatch[callee]);
  if (rest) return hidesMatch ? MATCH_COLOUR : null;
  if (!matches || !matches.outermost.length) return isCaller ? null : flameContent.colourOf(stack);
  if (!matches.places.has(frameOf(stack))) return null;
  return flameContent.hasTellingColours() ? flameContent.colourOf(stack) : MATCH_COLOUR;
}

function paintGraph() {
  paintFlame(graph.rows, colourOfBox);
  refreshTip();
}

function showLegend() {
  const hasMatches = graph.matches && graph.matches.outermost.length > 0;
  const keys = hasMatches && !flameContent.hasTellingColours()
    ? [[MATCH_COLOUR, 'match']]
    : flameContent.legend();
  fill('legend', ...keys.map(([colour, text]) => makeKey(colour, text)));
}

/** @param {Matches} matches */
function describeMatches({outermost}) {
  if (!outermost.length) return describeMiss();
  const {zoom} = graph;
  const scope = data.stacks.folded ? 'that are not folded' : 'of the whole run';
  const paths = counted(outermost.length, 'call path');
  const all = `${flameContent.sumOf(outermost)} in ${paths} ${scope}`;
  if (zoom === ROOT) return all;
  if (outermost.includes(zoom)) {
    return `Match ${outermost.indexOf(zoom) + 1} of ${outermost.length}; ${all}`;
  }
  const below = outermost.filter(stack => liesWithin(stack, zoom));
  const sum = flameContent.sumOf(below);
  return `${below.length} of ${outermost.length} in this zoom, ${sum}; ${all}`;
}

/** @param {Matches} matches */
function showMatchDetails(matches) {
  fill('name', `All matches of “${state.search}” together`);
  fill('place', 'In the whole run · ', makeLink(() => stepToMatch(1), 'Zoom to each (n)'));
  fill('figures', makeFigures(flameContent.figuresOfMatches(matches)));
  flameContent.showAside(matches.outermost);
}

function showFrameDetails() {
  const frame = frameOf(graph.zoom);
  const row = graph.zoom === ROOT ? '' : findTableRow(frame, currentColumn());
  fill('name', frame.name);
  fill('place', graph.zoom === ROOT
    ? 'Click a frame to zoom. Arrows move, and Escape goes back.'
    : ['This call path only', locationOf(frame)].filter(Boolean).join(' · '));
  if (row) {
    const showRow = () => go({view: 'table', kind: 'functions', row, search: ''});
    element('place').append(' · ', makeLink(showRow, 'All its callers'));
  }
  fill('figures', makeFigures(flameContent.figuresOf(graph.zoom)));
  flameContent.showAside([graph.zoom]);
}

function showFlame() {
  const shape = shapeOfColumns(...flameContent.columns());
  const zoom = shape.nearestShown(state.zoom);
  const whole = shapeOfAll(...flameContent.allColumns());
  const matches = state.search ? matchesOfQuery(matchingPlaces(), whole) : null;
  const hasMoved = zoom !== graph.zoom;
  Object.assign(graph, {shape, zoom, matches});
  showLegend();
  fill('matches', matches ? describeMatches(matches) : '');
  const added = matches ? matches.outermost.map(frameOf) : [];
  fill('flame-note', [added.length ? describeNames(added) : '',
    describeFolding(data.stacks, 'call path')].join(' ').trim());
  element('reset').toggleAttribute('disabled', zoom === ROOT);
  if (matches && matches.outermost.length && state.details === 'matches') showMatchDetails(matches);
  else showFrameDetails();
  graph.rows = shape.layOut(zoom, element('frames').clientWidth);
  paintGraph();
  if (hasMoved) scrollToRow(depths[zoom]);
}

/** @param {number | undefined} stack @param {KeyboardEvent} [key] */
function zoomTo(stack, key) {
  const gesture = key && holding(key);
  if (stack !== undefined) go({zoom: stack, details: 'frame'}, gesture);
}

/** @param {number} step 1 or -1 */
function stepToMatch(step) {
  const outermost = graph.matches ? graph.matches.outermost : [];
  const position = state.details === 'frame' ? outermost.indexOf(graph.zoom) : -1;
  zoomTo(outermost[position < 0 ? 0 : (position + step + outermost.length) % outermost.length]);
}

/** @param {number} step */
function siblingOfZoom(step) {
  const siblings = graph.zoom === ROOT ? [] : graph.shape.callees(callerOf(graph.zoom));
  return siblings[siblings.indexOf(graph.zoom) + step];
}

/** @param {number} x @param {number} y */
function describeBox(x, y) {
  const box = boxAt(graph.rows, x, y);
  element('frames').style.cursor = box ? 'pointer' : '';
  if (!box) return null;
  const {stack, rest} = box;
  if (!rest) return [frameOf(stack).name, flameContent.tipOf(stack), locationOf(frameOf(stack))];
  return [
    `Small frames below ${frameOf(stack).label}`,
    rest.length ? `${flameContent.sumOf(rest)} in ${counted(rest.length, 'narrow frame')}` : '',
    graph.shape.folded[stack] ? 'Some are folded, to keep the page small.' : '',
  ];
}

function startFlame() {
  startRankChart();
  addTips('frames', describeBox);
  element('scroller').addEventListener('scroll', paintGraph);
  element('reset').addEventListener('click', () => zoomTo(ROOT));
  element('frames').addEventListener('click', event => {
    const box = boxAt(graph.rows, event.offsetX, event.offsetY);
    if (box) zoomTo(box.rest && box.rest.length ? box.rest[0] : box.stack);
  });
}

/** @type {import('./page.js').View} */
export const flameView = {
  start: startFlame,
  show: showFlame,
  focus: 'scroller',
  keys: {
    ArrowUp: key => zoomTo(callerOf(graph.zoom), key),
    ArrowDown: key => zoomTo(graph.shape.callees(graph.zoom)[0], key),
    ArrowLeft: key => zoomTo(siblingOfZoom(-1), key),
    ArrowRight: key => zoomTo(siblingOfZoom(1), key),
    Escape: () => go(graph.zoom === ROOT ? {search: ''} : {zoom: ROOT, details: 'matches'}),
    Enter: ({shiftKey}) => stepToMatch(shiftKey ? -1 : 1),
    n: () => stepToMatch(1),
    N: () => stepToMatch(-1),
  },
};
