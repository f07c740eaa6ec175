// What the reader has chosen. It is kept in the address, so that a view can be reloaded and passed
// on, and the browser's Back returns to the one before.

import {data, isComparison} from './data.js';

const DEFAULTS = {
  view: isComparison ? 'flame' : 'summary',
  metric: data.metrics[0].name,
  search: '',
  only: 0, // the id of the one function that the search stands for
  // The flame graph.
  colour: 'module',
  width: 'both', // of a comparison
  zoom: 0,
  details: 'matches', // while there is a search; or "frame"
  // The table.
  kind: 'functions',
  sort: 'self',
  order: 'usual',
  row: '', // "functions:3"
  line: 0, // of the source, if it is not the row's hottest
  answer: '', // its command
  // The timeline. The window is in cells, and 0 is the end.
  layer: 0,
  from: 0,
  to: 0,
};

/** @typedef {typeof DEFAULTS} State */

export const state = {...DEFAULTS};

/** @type {() => void} */
let showState;

/** What the reader did last, if more of the same belongs to that step. */
let lastGesture = '';

function readAddress() {
  lastGesture = '';
  const address = new URLSearchParams(location.hash.slice(1));
  Object.assign(state, DEFAULTS);
  for (const [key, usual] of Object.entries(DEFAULTS)) {
    const text = address.get(key);
    if (text === null) continue;
    const value = typeof usual === 'number' ? Math.max(0, parseInt(text, 10) || 0) : text;
    Object.assign(state, {[key]: value});
  }
  // An address that names only a zoom or a search is of the flame graph.
  if (!address.has('view') && (state.zoom || state.search)) state.view = 'flame';
  showState();
}

function addressOfState() {
  const address = new URLSearchParams({view: state.view});
  for (const [key, value] of Object.entries(state)) {
    if (value !== DEFAULTS[/** @type {keyof State} */ (key)]) address.set(key, String(value));
  }
  return `#${address}`;
}

/**
 * Changes the state by a step that Back undoes. A search stands for one function, and a row has a
 * line, only if the same change says so.
 * @param {Partial<State>} changes
 * @param {string} gesture such as typing, or a key that is held: a run of the same is one step
 */
export function go(changes, gesture = '') {
  const before = addressOfState();
  const implied = {...'search' in changes && {only: 0}, ...'row' in changes && {line: 0}};
  Object.assign(state, implied, changes);
  showState();
  if (addressOfState() === before) return;
  if (gesture && gesture === lastGesture) history.replaceState(null, '', addressOfState());
  else history.pushState(null, '', addressOfState());
  lastGesture = gesture;
}

let presses = 0;

/**
 * The gesture of a key, which lasts for as long as that is held down.
 * @param {KeyboardEvent} event
 */
export function holding({repeat}) {
  if (!repeat) presses++;
  return `key ${presses}`;
}

/** @param {() => void} show is called now, and after every change */
export function followState(show) {
  showState = show;
  addEventListener('popstate', readAddress);
  readAddress();
}

export const currentColumn = () =>
  Math.max(0, data.metrics.findIndex(({name}) => name === state.metric));

export const currentMetric = () => data.metrics[currentColumn()];
