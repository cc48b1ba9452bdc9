// Requests: the editor on one side, and on the other a response, a curl command or the history.

import { request } from '../lib/api.js';
import { button, fill, h, notice } from '../lib/dom.js';
import { bytes, count, iso, readable } from '../lib/format.js';
import { pretty } from '../lib/pretty.js';
import { editor } from './editor.js';
import { clearRuns, loadRuns, loadText, saveRun, saveText } from './storage.js';
import { asCurl, browserMethod, toWire } from './wire.js';

/** @import { View } from '../app.js' */
/** @import { Reply } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Wire } from './wire.js' */

const shortcut = /Mac|iP/.test(navigator.platform) ? '⌘ Enter' : 'Ctrl Enter';
const examples = `# Which indices are there?
GET /_cat/indices?v

# Write a document. Its index is made on the way.
PUT /books/_doc/1?refresh
{
  "title": "The Left Hand of Darkness",
  "year": 1969
}

# Find it.
GET /books/_search
{
  "query": { "match": { "title": "darkness" } }
}
`;

/** @returns {View & {open: (text: string) => void}} open adds a request to the editor, without running it. */
export function requestsView() {
  const text = editor(loadText() ?? examples, saveText);
  const status = h('div', { class: 'bar status', role: 'status' });
  const output = h('div', { class: 'output', tabindex: '0', role: 'region', 'aria-label': 'Response' });
  let [shown, pending] = [0, ''];

  /**
   * @param {Child} heading
   * @param {Child} [content]
   * @returns {number} Which showing this is, for a slow response to see that it came too late.
   */
  function display(heading, content) {
    fill(status, heading);
    fill(output, content);
    output.scrollTop = 0;
    return ++shown;
  }

  /** @param {(wire: Wire, source: string) => Promise<void>} action */
  async function withCurrent(action) {
    const current = text.current();
    try {
      if (!current) throw new Error('Put the cursor in a request. One starts with a line such as GET /_search.');
      await action(toWire(current), text.textOf(current));
    } catch (error) {
      display(h('span', { class: 'badge red' }, 'Not sent'), notice('This request was not sent', /** @type {Error} */ (error).message));
    }
  }

  const run = () => withCurrent(async (wire, source) => {
    const [method, path, waiting] = [browserMethod(wire), wire.url.pathname + wire.url.search, new AbortController()];
    const line = h('code', { class: 'muted' }, `${method} ${path}`);
    const turn = display([h('span', { class: 'badge' }, 'Running'), line, button('Stop waiting', () => waiting.abort(), { class: 'quiet' })]);
    try {
      const reply = await request(method, path, { body: wire.body, type: wire.type, signal: waiting.signal });
      saveRun({ text: source, status: reply.status, at: Date.now() });
      if (turn === shown) display([badge(reply.status, reply.statusText), line, measures(reply)], responseBody(reply));
    } catch (error) {
      const cause = !waiting.signal.aborted && /** @type {Error} */ (error).message;
      if (turn === shown) display([h('span', { class: 'badge red' }, 'No answer'), line], notice('No answer came', cause, 'A write may have taken effect all the same.'));
    }
  });

  const copy = () => withCurrent(async (wire) => {
    const command = asCurl(wire);
    // Over plain HTTP there is a clipboard only on localhost.
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    display(h('b', {}, copied ? 'Copied to the clipboard' : 'Select this command to copy it'), h('pre', { class: 'command' }, command));
  });

  function showHistory() {
    const runs = loadRuns();
    const clear = () => {
      clearRuns();
      showHistory();
    };
    display([h('b', {}, 'History'), h('span', { class: 'muted' }, 'Choose a request to add it to the editor'), runs.length > 0 && button('Clear', clear, { class: 'quiet' })],
      runs.length === 0 ? notice('Nothing has been run yet', 'This browser keeps the last requests, except those that may hold a secret.')
        : runs.map((past) => button([badge(past.status), h('code', {}, past.text.slice(0, 200)), h('time', { class: 'muted' }, readable(iso(past.at)).slice(5, 16))],
          () => text.append(past.text), { class: 'past' })));
    output.querySelector('button')?.focus();
  }

  const element = h('div', { class: 'requests' },
    h('section', {}, h('div', { class: 'bar' },
      button(['Run', h('kbd', {}, shortcut)], run, { class: 'primary', id: 'run' }),
      button('Copy as curl', copy, { id: 'curl' }), button('History', showHistory, { id: 'history' })), text.element),
    h('section', {}, status, output));
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) run();
  });
  display(h('b', {}, 'Response'), notice('Run a request', `${shortcut} sends the request at the cursor. Examples from Elasticsearch's docs can be pasted as they are.`));

  return {
    title: 'Requests',
    element,
    show() {
      text.focus();
      if (pending) text.append(pending);
      pending = '';
    },
    open(source) {
      pending = source;
      location.hash = '#requests';
    },
  };
}

/**
 * @param {number} status
 * @param {string} [name]
 */
const badge = (status, name = '') => h('span', { class: `badge ${status < 400 ? 'green' : 'red'}` }, `${status} ${name}`.trim());

/** @param {Reply} reply */
const measures = ({ millis, text }) => h('span', { class: 'muted measures' }, `${count(Math.round(millis))} ms · ${bytes(new Blob([text]).size)}`);

/** @param {Reply} reply */
function responseBody({ text, type }) {
  if (!text) return notice('The response has no body');
  return type.includes('json') ? h('pre', { class: 'json' }, pretty(text)) : h('pre', {}, text);
}
