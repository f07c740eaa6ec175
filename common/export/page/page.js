// The controls. The state is kept in the address, so that a view can be reloaded and passed on.
// Names enter the document only as textContent.

const element = id => document.getElementById(id);
const setText = (id, text) => element(id).textContent = text;
const counted = (count, noun) => `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
const scroller = element('scroller');

const view = {costs: null, zoom: ROOT, found: null, modules: [], ranks: [], boxes: [], bars: []};

function colouring() {
  const muted = themeColour('--muted');
  const {found, costs, modules} = view;
  const byImbalance = element('colour').value === 'imbalance';
  return ({stack, rest}) => {
    if (rest) return found && rest.some(callee => found.leadsToMatch[callee]) ? MATCH_COLOUR : muted;
    if (found) return found.frames[frameOf(stack)] ? MATCH_COLOUR : muted;
    if (byImbalance) return imbalanceColour(costs.imbalance(stack));
    return moduleColour(modules.indexOf(moduleOf(stack)), frameOf(stack));
  };
}

function showFlame() {
  const rows = depths[view.zoom] + view.costs.heights[view.zoom] + 1;
  element('extent').style.height = `${rows * ROW_HEIGHT}px`;
  element('flame').style.height = `${scroller.clientHeight}px`;
  view.boxes = drawFlame(element('flame'), view.costs, view.zoom, scroller.scrollTop, colouring());
}

function showRanks() {
  view.bars = drawRanks(element('ranks'), view.ranks, view.costs.mean(view.zoom));
}

function legendEntries() {
  if (view.found) return [[MATCH_COLOUR, 'match; Enter zooms to the next']];
  if (element('colour').value === 'imbalance') {
    return [[imbalanceColour(0), `even over ${data.divided_by}s`], [imbalanceColour(0.25), '25% imbalance'],
            [imbalanceColour(0.5), '50% or more: the greatest is twice the mean']];
  }
  return view.modules.map((path, position) => [moduleColour(position), baseName(data.paths[path])]);
}

function showLegend() {
  element('legend').replaceChildren(...legendEntries().map(([colour, text]) => {
    const entry = document.createElement('span');
    entry.append(document.createElement('i'), text);
    entry.firstChild.style.background = colour;
    return entry;
  }));
}

function showDetails() {
  const {costs, zoom} = view;
  view.ranks = costs.byRank(zoom);
  setText('name', nameOf(zoom));
  setText('place', zoom === ROOT ? 'Click a frame to zoom; Escape goes back.' : placeOf(zoom));
  setText('inclusive', costs.formatShare(costs.inclusive[zoom]));
  setText('self', costs.formatShare(costs.self[zoom]));
  setText('mean', costs.format(costs.mean(zoom)));
  setText('greatest-label', view.ranks.length ? `Greatest: ${greatestOf(view.ranks).name}` : 'Greatest');
  setText('greatest', costs.format(costs.greatest[zoom]));
  setText('imbalance', percent(costs.imbalance(zoom)));
  element('reset').disabled = zoom === ROOT;
  showRanks();
}

function show() {
  showLegend();
  showFlame();
  const state = new URLSearchParams({metric: view.costs.metric.name, colour: element('colour').value});
  if (view.found) state.set('search', element('search').value);
  if (view.zoom !== ROOT) state.set('zoom', view.zoom);
  history.replaceState(null, '', `#${state}`);
}

function zoomTo(stack) {
  view.zoom = stack;
  showDetails();
  show();
  const y = depths[stack] * ROW_HEIGHT;
  if (y < scroller.scrollTop || y > scroller.scrollTop + scroller.clientHeight * 0.7)
    scroller.scrollTop = y - scroller.clientHeight / 4;
}

function search() {
  const query = element('search').value;
  const found = view.found = query ? view.costs.search(query) : null;
  const sum = found?.outermost.length &&
      `${view.costs.formatShare(found.cost)} in ${counted(found.outermost.length, 'call path')}`;
  setText('matches', found ? sum || 'No match' : '');
}

// Stays at the stack, or at its nearest caller that has a cost in the new metric.
function chooseMetric(stack) {
  const costs = view.costs = new Costs(element('metric').selectedIndex);
  view.modules = costs.modules().slice(0, MODULE_HUES.length);
  const ranks = data.divided_by === 'rank' ? `${counted(data.ranks.length, 'rank')}, ` : '';
  setText('summary', `${costs.format(costs.metric.total)} · ${ranks}${counted(data.profiles, 'thread')}`);
  while (stack !== ROOT && !costs.widths[stack]) stack = callerOf(stack);
  search();
  zoomTo(stack);
}

function readAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  const zoom = Number(state.get('zoom'));
  element('metric').selectedIndex = Math.max(0, data.metrics.findIndex(({name}) => name === state.get('metric')));
  element('colour').value = state.get('colour') === 'imbalance' ? 'imbalance' : 'module';
  element('search').value = state.get('search') || '';
  chooseMetric(Number.isInteger(zoom) && zoom > ROOT && zoom < stackCount ? zoom : ROOT);
}

function isUnder(event, {x, width}) {
  const pointer = event.clientX - event.target.getBoundingClientRect().left;
  return pointer >= x && pointer < x + width;
}

function boxAt(event) {
  const y = event.clientY - event.target.getBoundingClientRect().top + scroller.scrollTop;
  return view.boxes.find(box => box.row === Math.floor(y / ROW_HEIGHT) && isUnder(event, box));
}

function describe({stack, rest}) {
  const costs = view.costs;
  if (rest) {
    const sum = rest.reduce((total, callee) => total + costs.inclusive[callee], 0);
    return [counted(rest.length, 'narrow frame'), costs.formatShare(sum)];
  }
  const figures = `${costs.formatShare(costs.inclusive[stack])}, self ${costs.format(costs.self[stack])}, ` +
      `imbalance ${percent(costs.imbalance(stack))}`;
  return [nameOf(stack).slice(0, 600), `${figures}\n${placeOf(stack)}`];
}

function showTip(event, description) {
  const tip = element('tip');
  tip.hidden = !description;
  if (!description) return;
  setText('tip-name', description[0]);
  setText('tip-text', description[1]);
  tip.style.left = '0';
  const fitsBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${event.clientY + (fitsBelow ? 18 : -10 - tip.offsetHeight)}px`;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
}

function neighbour(key) {
  const {costs, zoom} = view;
  const siblings = zoom === ROOT ? [] : costs.callees(callerOf(zoom));
  return {
    ArrowUp: callerOf(zoom),
    ArrowDown: costs.callees(zoom)[0],
    ArrowLeft: siblings[siblings.indexOf(zoom) - 1],
    ArrowRight: siblings[siblings.indexOf(zoom) + 1],
    Escape: ROOT,
  }[key];
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  if (event.target === element('search')) {
    const matches = view.found?.outermost || [];
    if (event.key === 'Enter' && matches.length) zoomTo(matches[(matches.indexOf(view.zoom) + 1) % matches.length]);
  } else if (event.key === '/') {
    event.preventDefault();
    element('search').focus();
  } else if (neighbour(event.key) !== undefined) {
    event.preventDefault();
    zoomTo(neighbour(event.key));
  }
}

function listen() {
  const on = (id, type, handler) => element(id).addEventListener(type, handler);
  const redraw = () => [showFlame(), showRanks()];
  on('metric', 'change', () => chooseMetric(view.zoom));
  on('colour', 'change', show);
  on('search', 'input', () => [search(), show()]);
  on('reset', 'click', () => zoomTo(ROOT));
  on('scroller', 'scroll', showFlame);
  on('flame', 'click', event => {
    const box = boxAt(event);
    showTip(event, null);
    if (box) zoomTo(box.rest ? box.rest[0] : box.stack);
  });
  on('flame', 'mousemove', event => {
    const box = boxAt(event);
    event.target.style.cursor = box ? 'pointer' : '';
    showTip(event, box && describe(box));
  });
  on('ranks', 'mousemove', event => {
    const bar = view.bars.find(each => isUnder(event, each));
    showTip(event, bar && [bar.rank.name, view.costs.format(bar.rank.cost)]);
  });
  for (const id of ['flame', 'ranks']) on(id, 'mouseleave', event => showTip(event, null));
  addEventListener('keydown', onKey);
  addEventListener('hashchange', readAddress);
  new ResizeObserver(redraw).observe(scroller);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
}

document.title = data.title ? `${data.title}: flame graph` : 'Flame graph';
setText('title', data.title || 'Flame graph');
setText('mean-label', `Mean of a ${data.divided_by}`);
setText('ranks-label', `Inclusive cost by ${data.divided_by}; the dashed line is the mean`);
for (const {name} of data.metrics) element('metric').add(new Option(name));
readAddress();
listen();
