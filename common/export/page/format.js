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

/** @param {Metric} metric @param {number} cost */
export function formatCost(metric, cost) {
  if (metric.seconds) return formatSeconds(cost * metric.seconds);
  return metric.isBytes ? formatIn(cost, BYTE_UNITS, ' B') : formatNumber(cost);
}

/**
 * Times that stand below each other have one unit and three decimals, unless that would give 0.
 * @param {Metric} metric
 * @param {number} cost
 */
export function formatInColumn(metric, cost) {
  const total = Math.abs(metric.total * metric.seconds);
  const [size, symbol] = TIME_UNITS.find(([least]) => total >= least) || TIME_UNITS[0];
  const value = cost * metric.seconds / size;
  return Math.abs(value) < 0.0005 ? formatCost(metric, cost) : FIXED.format(value) + symbol;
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
export const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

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
export function titlesOf(place) {
  if (place.isLoop) return [`loop at ${sourceOf(place)}`, place.label];
  const where = place.line ? sourceOf(place) : baseName(place.module);
  return [place.label, place.isInlined ? `${where} (inlined)` : where];
}

/** @param {Place} place */
export function locationOf(place) {
  const parts = [place.line ? sourceOf(place) : '', baseName(place.module)];
  return parts.filter(Boolean).join(' in ') + (place.isInlined ? ' (inlined)' : '');
}
