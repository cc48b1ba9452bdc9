// JSON whose numbers keep their digits. JavaScript's own would round a 64-bit id.

/** @typedef {{rawJSON: string}} Digits A number as it was written, which JSON.stringify writes back. */
/** @typedef {string | number | boolean | null | Digits} Scalar */

const exact = /** @type {JSON & {rawJSON(text: string): Digits, isRawJSON(value: unknown): value is Digits}} */ (JSON);

/** @param {string} text */
export function parseExact(text) {
  return JSON.parse(text, (_, value, /** @type {{source: string}} */ { source } = { source: '' }) =>
    typeof value === 'number' && String(value) !== source ? exact.rawJSON(source) : value);
}

/**
 * @param {unknown} value
 * @returns {value is Scalar}
 */
export const isScalar = (value) => typeof value !== 'object' || value === null || exact.isRawJSON(value);

/** @param {unknown} value */
export const textOf = (value) => typeof value === 'string' ? value : JSON.stringify(value);
