// A session's transcript: its messages, tool calls and results.
import { diffView } from '../page/diff.js'
import { el, memo } from '../page/render.js'
import { words } from '../page/words.js'
import { get, poll } from './api.js'
import { callView } from './call.js'
import { helpView } from './commands.js'
import { explain } from './errors.js'
import { keepAtEnd } from './scroll.js'
import { translate } from './server-text.js'
import { text } from './text.js'
import { markdown, modal } from './widgets.js'

const REFRESH_MS = 1000

/** @param {string} summary @param {string} body */
const aside = (summary, body) => el('details', 'aside', el('summary', {}, summary), el('div', 'text', body))

/** @param {{ html: string, reasoning: string }} reply */
const replyView = ({ html, reasoning }, isThinking = false) =>
  el('div', 'reply', reasoning && aside(isThinking ? text().thinking : text().reasoning, reasoning), html && markdown(html))

/** @param {CommandReport} report */
export function reportView(report) {
  switch (report.kind) {
    case 'report':
      return el('pre', 'output', translate(report.text))
    case 'help':
      return el('div', 'stack', helpView(report.commands), el('small', {}, text().keysHelp))
    case 'diff':
      return el('div', 'stack',
        report.files.map(({ path, diff }) => el('div', 'tool completed', el('details', { open: true }, el('summary', {}, el('code', {}, path)), el('div', 'body', diffView(diff))))),
        report.note && el('p', 'muted', translate(report.note)))
  }
}

/** @param {Exclude<Entry, Call>} entry */
function entryView(entry) {
  switch (entry.kind) {
    case 'user':
      return el('div', 'said', entry.text)
    case 'attachment':
      return el('small', 'attached', translate(entry.text))
    case 'note':
      return aside(translate(entry.summary ?? '') || entry.text.replace(/<\/?[\w-]+>/g, '').trim().split('\n')[0] || entry.source, entry.text)
    case 'command':
      return el('pre', entry.failed ? 'error' : 'output', explain(entry.text))
    case 'ending':
      return entry.reason.error ? el('pre', 'error', explain(entry.reason.error.message)) : el('p', 'muted', text().endings[entry.reason.kind])
    case 'assistant':
      return replyView(entry)
    default:
      return reportView(entry)
  }
}

export function transcript() {
  /** @type {Entry[]} An entry that changes is replaced, which is how the view knows. */
  const entries = []
  /** @type {Map<string, number>} The position of the latest call of each id. */
  const calls = new Map()
  /** The items taken so far, and the entries that belong to turns which have ended. */
  let [taken, ended] = [0, 0]

  /** @param {Item} item */
  function take(item) {
    taken += 1
    if (item.kind === 'result' || item.kind === 'run') {
      const index = calls.get(item.id)
      if (index !== undefined) entries[index] = { .../** @type {Call} */ (entries[index]), [item.kind]: item }
      return
    }
    if (item.kind === 'call') calls.set(item.id, entries.length)
    if (item.kind === 'ending') ended = entries.length
    entries.push(item)
  }

  return {
    /** With `isWhole`, `items` is the entire log, and those already taken are skipped. @param {Item[]} items */
    add: (items, isWhole = false) => items.slice(isWhole ? taken : 0).forEach(take),
    /** Shows something that is not in the log. @param {...Entry} shown */
    note: (...shown) => void entries.push(...shown),
    /** @param {{ isLive: boolean, partial?: PartialReply, output?: Record<string, string> }} now */
    view({ isLive, partial, output }) {
      const shown = entries.map((entry, index) => {
        if (entry.kind !== 'call') return memo(index, [entry], () => entryView(entry))
        const [isOpen, lines] = entry.result ? [false] : [isLive && index >= ended, output?.[entry.id]]
        return memo(index, [entry, isOpen, lines], () => callView(entry, isOpen, lines))
      })
      // A reply has the same key while it streams as afterwards, so a selection in it lasts.
      if (partial?.html || partial?.reasoning) shown.push(memo(entries.length, [partial], () => replyView(partial, !partial.html)))
      return el('div', 'transcript', shown)
    },
  }
}

/** Opens a child's transcript, which follows its log. @param {string} title @param {string} path The route of its items. */
export async function showTranscript(title, path) {
  const log = transcript()
  let bytes = 0
  async function read() {
    /** @type {{ bytes: number, items: Item[] }} */
    const found = await get(path, { from: String(bytes) })
    log.add(found.items, true)
    bytes = found.bytes
  }
  await read()
  const { element, draw, signal } = modal(title, close => [
    el('div', { className: 'child-log', tabIndex: 0 }, log.view({ isLive: true })),
    el('div', 'actions', el('button', { className: 'button', onclick: close }, words.close)),
  ], 'wide')
  const end = keepAtEnd(/** @type {HTMLElement} */ (element.querySelector('.child-log')), signal)
  poll(REFRESH_MS, signal, () => read().then(draw).then(end.follow))
}
