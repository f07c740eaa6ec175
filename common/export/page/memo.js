// Results that are kept from one drawing to the next.

/** @param {unknown[]} a @param {unknown[]} b */
const areSameLists = (a, b) => a.length === b.length && a.every((value, i) => value === b[i]);

/**
 * Makes a function that repeats its last result for as long as its arguments stay the same.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function remembering(compute) {
  /** @type {?{given: Arguments, result: Result}} */
  let last = null;
  return (...given) => {
    if (!last || !areSameLists(last.given, given)) last = {given, result: compute(...given)};
    return last.result;
  };
}
