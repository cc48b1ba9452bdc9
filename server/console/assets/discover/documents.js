// The hits: a line or two for each, which opens into all of its fields.

import { h } from '../lib/dom.js';
import { readable } from '../lib/format.js';
import { isScalar, textOf } from '../lib/json.js';
import { pretty } from '../lib/pretty.js';
import { filterButtons } from './filters.js';
import { marked, piecesOf } from './highlights.js';

/** @import { Scalar } from '../lib/json.js' */
/** @import { Field } from './catalog.js' */
/** @import { Hit } from './search.js' */
/** @import { Filter } from './state.js' */
/** @typedef {{name: string, value: Scalar}} Entry */

const maxPairs = 12;
/** A filter could not find a longer value: dynamic mapping leaves it out of the keyword field. */
const maxKeyword = 256;

/**
 * @param {unknown} value
 * @param {string} [name]
 * @returns {Entry[]} Each value of a document, under its dotted name.
 */
export function flatten(value, name = '') {
  if (isScalar(value)) return [{ name, value }];
  if (Array.isArray(value)) return value.flatMap((element) => flatten(element, name));
  return Object.entries(/** @type {object} */ (value)).flatMap(([key, inner]) => flatten(inner, name ? `${name}.${key}` : key));
}

/**
 * @param {Hit[]} hits
 * @param {Map<string, Field>} fields
 * @param {string} timeField
 * @param {(filter: Filter) => void} addFilter
 */
export function documents(hits, fields, timeField, addFilter) {
  const entries = hits.map((hit) => flatten(hit._source ?? {}));
  const headline = headlineField(entries.flat().filter(({ name }) => name !== timeField));
  return h('div', { class: 'documents' }, hits.map((hit, i) => {
    const time = hit.fields?.[timeField]?.[0];
    const row = h('details', {}, h('summary', {},
      timeField && h('time', {}, time ? readable(time) : 'no time'),
      summary(hit, entries[i].filter(({ name }) => name !== timeField), headline)));
    row.addEventListener('toggle', () => row.append(whole(hit, entries[i], fields, addFilter)), { once: true });
    return row;
  }));
}

/**
 * @param {Entry[]} entries
 * @returns {string} The field that best says what these documents are: a title, or else the one with the most words.
 */
function headlineField(entries) {
  /** @type {Map<string, number>} */
  const words = new Map();
  for (const { name, value } of entries) {
    if (typeof value === 'string') words.set(name, (words.get(name) ?? 0) + value.split(' ', 100).length);
  }
  return ['message', 'title', 'name'].find((name) => words.has(name)) ?? [...words].sort((a, b) => b[1] - a[1])[0]?.[0] ?? '';
}

/**
 * @param {Hit} hit
 * @param {Entry[]} entries
 * @param {string} headline
 */
function summary(hit, entries, headline) {
  const all = entries.map(({ name, value }) => ({ name, pieces: piecesOf(hit, name, textOf(value)) }));
  all.sort((a, b) => Number(b.pieces.length > 1) - Number(a.pieces.length > 1)); // matches first, so that they are seen
  const first = all.find(({ name }) => name === headline);
  const pairs = all.filter((entry) => entry !== first).slice(0, maxPairs);
  return h('span', { class: 'gist' },
    h('span', { class: 'headline' }, first ? marked(first.pieces, 240) : hit._id),
    h('span', { class: 'pairs' }, pairs.map(({ name, pieces }) => h('span', {}, h('span', { class: 'name' }, name), ' ', h('bdi', {}, marked(pieces, 90)), ' '))));
}

/**
 * @param {Hit} hit
 * @param {Entry[]} entries
 * @param {Map<string, Field>} fields
 * @param {(filter: Filter) => void} addFilter
 */
function whole(hit, entries, fields, addFilter) {
  const rows = [{ name: '_index', value: hit._index }, { name: '_id', value: hit._id }, ...entries].map(({ name, value }) => {
    const exact = value !== null && textOf(value).length <= maxKeyword && fields.get(name)?.exact;
    return h('tr', {}, h('th', { scope: 'row' }, name),
      h('td', {}, marked(piecesOf(hit, name, textOf(value))), exact && h('span', { class: 'actions' }, filterButtons(exact, textOf(value), addFilter))));
  });
  return h('div', { class: 'whole' }, h('table', {}, h('tbody', {}, rows)),
    hit._source && h('details', {}, h('summary', {}, 'JSON'), h('pre', {}, pretty(JSON.stringify(hit._source)))));
}
