// A textarea with invisible text over a coloured copy of it, so that selection, undo
// and screen readers are the browser's own. The request at the cursor is shaded.

import { fill, h } from '../lib/dom.js';
import { coloured, maxColoured } from '../lib/pretty.js';
import { requestAt, requestsIn, tokenize } from './parse.js';

/** @import { Request, Token } from './parse.js' */

/**
 * @param {string} initial
 * @param {(text: string) => void} changed
 */
export function editor(initial, changed) {
  const input = h('textarea', { id: 'editor', 'aria-label': 'Requests', spellcheck: 'false', autocapitalize: 'none', autocomplete: 'off' });
  const copy = h('pre', { 'aria-hidden': 'true' });
  const element = h('div', { class: 'editor' }, h('div', {}, copy, input));
  /** @type {Token[]} */
  let tokens = [];
  /** @type {Request[]} */
  let requests = [];
  /** @type {Request | undefined} */
  let shaded;
  const current = () => requestAt(requests, input.value, input.selectionStart);

  function paint() {
    shaded = current();
    const { start = 0, end = 0 } = shaded ?? {};
    /** @type {(from: number, to: number) => (HTMLElement | string)[]} */
    const between = (from, to) => input.value.length > maxColoured / 4 ? [input.value.slice(from, to)]
      : tokens.flatMap((token, i) => from <= token.start && token.start < to ? colour(token, tokens[i + 1]) : []);
    // The shaded block takes whole lines, with the line break that ends the last.
    const after = shaded ? tokens.find((token) => token.start >= end && token.text === '\n')?.start ?? Infinity : -1;
    fill(copy, between(0, start), shaded && h('span', { class: 'current' }, between(start, after + 1)), between(after + 1, Infinity), '\n');
  }
  function reread() {
    tokens = tokenize(input.value);
    requests = requestsIn(tokens);
    paint();
  }
  /** @param {string} text */
  const type = (text) => document.execCommand('insertText', false, text); // unlike setting the value, this can be undone

  input.addEventListener('input', () => {
    reread();
    changed(input.value);
  });
  input.addEventListener('selectionchange', () => current() !== shaded && paint());
  input.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || event.isComposing) return;
    event.preventDefault();
    const before = input.value.slice(0, input.selectionStart);
    const line = before.slice(before.lastIndexOf('\n') + 1);
    type(`\n${/^ */.exec(line)?.[0]}${/[{[]$/.test(line) ? '  ' : ''}`);
  });
  input.value = initial;
  input.setSelectionRange(0, 0);
  reread();

  return {
    element,
    current,
    focus: () => input.focus({ preventScroll: true }),
    /** @param {Request} request */
    textOf: ({ start, end }) => input.value.slice(start, end),
    /** @param {string} text */
    append(text) {
      const kept = input.value.trimEnd().length;
      input.focus();
      input.setSelectionRange(kept, input.value.length);
      type(`${kept > 0 ? '\n\n' : ''}${text}\n`);
      element.scrollTop = element.scrollHeight;
    },
  };
}

/**
 * @param {Token} token
 * @param {Token} [next]
 * @returns {(HTMLElement | string)[]}
 */
function colour({ kind, text }, next) {
  if (kind === 'comment') return [h('span', { class: 'comment' }, text)];
  if (kind !== 'line') return [coloured(text, next?.text === ':')];
  const [method] = /^\s*\w+/.exec(text) ?? [''];
  return [h('span', { class: `method ${method.trim().toLowerCase()}` }, method), text.slice(method.length)];
}
