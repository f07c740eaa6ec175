// Figures and places in words.

/** @typedef {import('./data.js').Metric} Metric */
/** @typedef {import('./data.js').Place} Place */
/** @typedef {[number, string][]} Units sizes and symbols, the greatest first */

/** @type {Units} */
const TIME_UNITS = [[1, ' s'], [1e-3, ' ms'], [1e-6, ' µs'], [1e-9, ' ns']];
/** @type {Units} */
const BYTE_UNITS = [[1e12, ' TB'], [1e9, ' GB'], [1e6, ' MB'], [1e3, ' kB'], [1, ' B']];

const DECIMALS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 3});
const FIXED = new Intl.NumberFormat('en-US', {minimumFractionDigits: 3});
const DIGITS = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 3});

/** @param {number} number */
export const formatNumber = number => (Math.abs(number) >= 1 ? DECIMALS : DIGITS).format(number);

/**
 * @param {number} value
 * @param {Units} units
 * @param {string} base the symbol for what none suits
 */
function formatIn(value, units, base) {
  const [size, symbol] = units.find(([least]) => Math.abs(value) >= least) || [1, base];
  return formatNumber(value / size) + symbol;
}

/** @param {number} seconds */
export const formatSeconds = seconds => formatIn(seconds, TIME_UNITS, ' s');

/** @param {number} bytes */
export const formatBytes = bytes => formatIn(bytes, BYTE_UNITS, ' B');

/** @param {Metric} metric @param {number} cost */
export function formatCost(metric, cost) {
  if (metric.seconds) return formatSeconds(cost * metric.seconds);
  return metric.isBytes ? formatBytes(cost) : formatNumber(cost);
}

/**
 * Figures that stand below each other have the unit of the total, and times three decimals.
 * @param {Metric} metric
 * @param {number} cost
 */
export function formatInColumn(metric, cost) {
  if (!metric.seconds && !metric.isBytes) return formatNumber(cost);
  const [units, factor] = metric.seconds ? [TIME_UNITS, metric.seconds] : [BYTE_UNITS, 1];
  const total = Math.abs(metric.total * factor);
  const [size, symbol] = units.find(([least]) => total >= least) || units[units.length - 1];
  const value = cost * factor / size;
  if (value && Math.abs(value) < 0.0005) return `${value < 0 ? '>-' : '<'}0.001${symbol}`;
  return (symbol === ' B' ? DECIMALS : FIXED).format(value) + symbol;
}

/**
 * A label of an axis. It has the digits that tell it from its neighbours.
 * @param {number} seconds
 * @param {number} distance between labels
 * @param {number} greatest of them
 */
export function formatTick(seconds, distance, greatest) {
  const [size, symbol] = TIME_UNITS.find(([least]) => greatest >= least) || TIME_UNITS[3];
  const decimals = Math.max(0, -Math.floor(Math.log10(distance / size) + 1e-9));
  return (seconds / size).toFixed(decimals) + symbol;
}

/** @param {number} share */
export const formatPercent = share =>
  (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : '');

/** @param {Metric} metric @param {number} cost */
export function formatShare(metric, cost) {
  const share = metric.total ? ` (${formatPercent(cost / metric.total)})` : '';
  return formatCost(metric, cost) + share;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  const plural = noun.endsWith('ss') ? 'es' : 's';
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : plural}`;
}

/** @param {import('./data.js').Sheet} sheet @param {string} noun */
export function describeFolding(sheet, noun) {
  if (!sheet.folded) return '';
  const share = formatNumber(100 * sheet.foldedShare);
  return `Folded to keep the page small: ${counted(sheet.folded, noun)}, none above ${share}%.`;
}

/** @param {string} path */
export const baseName = path => path.slice(path.lastIndexOf('/') + 1);

/** @param {Place} place */
export const sourceOf = place => baseName(place.file) + (place.line ? `:${place.line}` : '');

/**
 * What a row of a table is called, and what tells it from others.
 * @param {Place} place
 */
export function titlesOf(place, isLine = false) {
  if (isLine && place.line) return [sourceOf(place), place.label];
  if (place.isLoop) return [place.file ? `loop at ${sourceOf(place)}` : 'loop', place.label];
  const where = place.line ? sourceOf(place) : baseName(place.module);
  return [place.label, place.isInlined ? `${where} (inlined)` : where];
}

/** @param {Place} place */
export function locationOf(place) {
  const parts = [place.line ? sourceOf(place) : '', baseName(place.module)];
  return parts.filter(Boolean).join(' in ') + (place.isInlined ? ' (inlined)' : '');
}
