// Turns a request of the editor into what the browser or curl sends.

import { session, urlOf } from '../lib/api.js';
import { bodyOf } from './parse.js';

/** @import { Request } from './parse.js' */
/** @typedef {{method: string, url: URL, body: string, type: string}} Wire */

// An index's name never starts with "_", so /_scripts/_search, which a POST writes, does not match.
const onIndex = '(/_all|/[^_/][^/]*)?';
const takesLines = new RegExp(`^${onIndex}/(_bulk|_msearch(/template)?)/?$`);

/** The endpoints at which a GET with a body and a POST are the same read. */
const readsByPost = new RegExp(`^(${[
  `${onIndex}/(_(m|knn_)?search(/template)?|_count|_mget|_analyze|_field_caps|_terms_enum|_mtermvectors|_rank_eval|_validate/query|_search_shards)`,
  `${onIndex}/(_explain|_termvectors)(/[^/]+)?`,
  '/[^/]+/_mvt(/[^/]+){4}',
  '/(_search/scroll|_render/template)(/[^/]+)?',
  '/_ingest/pipeline(/[^/]+)?/_simulate',
  '/_security/user(/[^/]+)?/_has_privileges',
  '/_security/(_query/(api_key|user|role)|profile/(_suggest|_has_privileges))',
  '/_sql(/translate)?',
  '/_cluster/allocation/explain',
  '/_scripts/painless/_execute',
].join('|')})/?$`);

/**
 * @param {Request} request
 * @returns {Wire}
 */
export function toWire({ method, path, body }) {
  if (/^([a-z]+:)?[/\\]{2}/i.test(path)) throw new Error('Give a path, such as /_search, and no host: the console talks to this node alone.');
  const url = urlOf(path);
  const lines = takesLines.test(url.pathname);
  return { method, url, body: bodyOf(body, lines), type: lines ? 'application/x-ndjson' : 'application/json' };
}

/**
 * A browser cannot send a body with GET. Elsewhere than at readsByPost, a POST could write.
 * @param {Wire} wire
 */
export function browserMethod({ method, url, body }) {
  if (!body || method !== 'GET' && method !== 'HEAD') return method;
  if (method === 'GET' && readsByPost.test(url.pathname)) return 'POST';
  throw new Error(`${method} ${url.pathname} takes no body. Remove it, or use PUT or POST if you mean to write.`);
}

/**
 * For a POSIX shell. It holds no credentials: curl asks for the password, and a key comes from a variable.
 * @param {Wire} wire
 */
export function asCurl({ method, url, body, type }) {
  const words = ['curl', method === 'HEAD' ? '--head' : `-X ${method}`, quote(url.href)];
  if (/[[\]{}]/.test(url.href)) words.push('--globoff');
  if (session) words.push(session.byKey ? '-H "Authorization: ApiKey $TAUT_API_KEY"' : `-u ${quote(session.user)}`);
  if (body) words.push(`-H 'Content-Type: ${type}'`, `--data-raw ${quote(body)}`);
  return words.join(' ');
}

/** @param {string} word */
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
