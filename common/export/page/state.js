// What the reader has chosen. It is kept in the address, so that a view can be reloaded and passed
// on, and the browser's Back returns to the one before.

import {data, isComparison} from './data.js';

const DEFAULTS = {
  view: isComparison ? 'flame' : 'summary',
  metric: data.metrics[0].name,
  search: '',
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
  // The timeline. The window is in cells, and 0 is the end.
  layer: 0,
  from: 0,
  to: 0,
};

/** @typedef {typeof DEFAULTS} State */

export const state = {...DEFAULTS};

/** @type {() => void} */
let showState;

function readAddress() {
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
 * Changes the state without a step for Back, as typing does.
 * @param {Partial<State>} changes
 */
export function amend(changes) {
  Object.assign(state, changes);
  showState();
  history.replaceState(null, '', addressOfState());
}

/**
 * Changes the state by a step that Back undoes.
 * @param {Partial<State>} changes
 */
export function go(changes) {
  const before = addressOfState();
  Object.assign(state, changes);
  showState();
  if (addressOfState() !== before) history.pushState(null, '', addressOfState());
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
