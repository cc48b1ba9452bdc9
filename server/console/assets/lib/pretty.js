// Shows JSON with indentation and colours.

import { h } from './dom.js';

/** Above this many characters, colours would make the page slow. */
export const maxColoured = 200_000;

const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/**
 * Indents and colours JSON token by token, so keys keep their order and values their spelling.
 * @param {string} text
 * @returns {(HTMLElement | string)[]}
 */
export function pretty(text) {
  const all = text.match(tokens) ?? [];
  let depth = 0;
  const newline = () => `\n${'  '.repeat(Math.max(0, depth))}`;
  const parts = all.map((token, i) => {
    switch (token) {
      case '{': case '[': depth++; return token + newline();
      case '}': case ']': depth--; return newline() + token;
      case ',': return token + newline();
      case ':': return ': ';
      default: return text.length > maxColoured ? token : coloured(token, all[i + 1] === ':');
    }
  });
  return text.length > maxColoured ? [parts.join('')] : parts;
}

/**
 * @param {string} token
 * @param {boolean} isKey
 */
export function coloured(token, isKey) {
  if (token.startsWith('"')) return h('span', { class: isKey ? 'key' : 'string' }, token);
  return /^[-\w]/.test(token) ? h('span', { class: 'literal' }, token) : token;
}
