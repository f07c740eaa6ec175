// The frame around the views: tabs, controls and keys.

import {answersView} from './answers.js';
import {data, isComparison} from './data.js';
import {element, field, fill} from './dom.js';
import {flameView} from './flame.js';
import {showHeading} from './heading.js';
import {currentMetric, followState, go, state} from './state.js';
import {summaryView} from './summary.js';
import {tableView} from './table.js';
import {timelineView} from './timeline.js';
import {followPointer, refreshTip} from './tip.js';

/**
 * @typedef {object} View
 * @property {() => void} [start] is called once
 * @property {() => void} show brings it up to the state
 * @property {string} focus the id of what takes the keys
 * @property {Record<string, ((event: KeyboardEvent) => void) | undefined>} keys
 */

/**
 * By the id of their sections.
 * @type {Map<string, View>}
 */
const views = new Map(Object.entries(isComparison
  ? {flame: flameView}
  : {summary: summaryView, flame: flameView, table: tableView, timeline: timelineView,
    answers: answersView}));

/**
 * The lists whose ids are members of the state.
 * @type {(keyof typeof state)[]}
 */
const CHOICES = ['metric', 'colour', 'width', 'kind', 'layer'];

const currentView = () => views.get(state.view) || flameView;
const focusView = () => element(currentView().focus).focus({preventScroll: true});

function showPage() {
  state.metric = currentMetric().name;
  if (!data.bins && state.colour === 'imbalance') state.colour = 'module';
  for (const [id, view] of views) {
    element(id).hidden = view !== currentView();
    element(`to-${id}`).setAttribute('aria-current', String(view === currentView()));
  }
  for (const id of CHOICES) field(id).value = String(state[id]);
  if (field('search').value !== state.search) field('search').value = state.search;
  field('metric').disabled = currentView() === timelineView;
  showHeading();
  currentView().show();
  refreshTip();
}

/**
 * Keys that mean nothing in a line of text leave it.
 * @param {KeyboardEvent} event
 */
function leavesSearch(event) {
  if (event.isComposing || !['Enter', 'Escape', 'ArrowUp', 'ArrowDown'].includes(event.key)) {
    return false;
  }
  event.preventDefault();
  focusView();
  return event.key !== 'Enter' || currentView() === tableView;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const {target, key} = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target instanceof HTMLSelectElement) return;
  if (target === element('search') && !leavesSearch(event)) return;
  if (key === 'Enter' && target instanceof HTMLElement && target.matches('button, a')) return;
  const action = key === '/' ? startSearch : currentView().keys[key];
  if (!action) return;
  event.preventDefault();
  action(event);
}

function startSearch() {
  field('search').focus();
  field('search').select();
}

/** The summary and the answers have nothing to search in. */
function onSearch() {
  const search = field('search').value;
  const leaves = [summaryView, answersView].includes(currentView());
  go({...leaves && {view: 'flame'}, search, details: 'matches'}, 'typing');
}

function listenToControls() {
  for (const id of views.keys()) {
    element(`to-${id}`).addEventListener('click', () => {
      go({view: id});
      focusView();
    });
  }
  for (const id of CHOICES) {
    field(id).addEventListener('change', () => {
      go({[id]: typeof state[id] === 'number' ? Number(field(id).value) : field(id).value});
      focusView();
    });
  }
  element('search').addEventListener('input', onSearch);
  addEventListener('keydown', onKey);
  addEventListener('resize', showPage);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', showPage);
}

document.body.className = isComparison ? 'comparison' : 'run';
fill('metric', ...data.metrics.map(({name}) => new Option(name, name)));
if (!data.bins) element('by-imbalance').remove();
if (!data.ownFunctions) document.querySelectorAll('.of-own-code').forEach(own => own.remove());
for (const {start} of views.values()) {
  if (start) start();
}
listenToControls();
followPointer();
followState(showPage);
focusView();
