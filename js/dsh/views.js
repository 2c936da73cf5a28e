// Reduces the cards that a tool's `presentCall` and `presentResult` return to the few fields that front ends show.
import { textOf } from './messages.js'

/** @param {unknown} input */
const printed = input => (typeof input === 'string' || input === undefined ? input : JSON.stringify(input, null, 2))

/** @param {any} view */
const contentOf = view => view.content && textOf(view.content)

/** @param {any} view */
const truncation = view => (view.truncated ? [view.total === undefined ? '…' : `… ${view.total} in all`] : [])

/** @type {Record<string, (view: any) => { kind?: string, text?: string, failure?: string }>} */
const CARDS = {
  generic: view => ({ kind: view.kind, text: contentOf(view) ?? printed(view.rawInput) }),
  diff: () => ({ kind: 'edit' }),
  terminal: view => ({
    kind: 'execute',
    text: view.output ?? view.description,
    failure: view.signal ? `killed by signal: ${view.signal}` : view.exitCode ? `exit code: ${view.exitCode}` : undefined,
  }),
  read: view => ({ text: view.lines.map((/** @type {any} */ line) => `${line.number}: ${line.text}`).join('\n') }),
  search(view) {
    /** @param {any} file */
    const matches = file => file.matches.map((/** @type {any} */ match) => `${file.path}:${match.lineNumber}: ${match.line}`)
    return { text: [...(view.paths ?? view.files.flatMap(matches)), ...truncation(view)].join('\n') }
  },
  web(view) {
    if (view.kind === 'fetch') return { text: `${view.statusCode} ${view.url}` }
    const sources = view.sources.map((/** @type {any} */ source) => [source.title, source.url].filter(Boolean).join(': '))
    return { text: [view.answer, ...sources, ...truncation(view)].filter(Boolean).join('\n') }
  },
}

/**
 * A card of an unknown kind counts as a generic one.
 * @param {any} view
 */
export function viewToRust(view) {
  if (view === undefined || view === null) return null
  if (typeof view !== 'object') throw new TypeError("it must return a card, such as { card: 'generic', title }")
  const read = CARDS[Object.hasOwn(CARDS, view.card) ? view.card : 'generic']
  return { title: view.title, path: view.path ?? view.locations?.[0]?.path, diffs: view.diffs ?? [], ...read(view) }
}
