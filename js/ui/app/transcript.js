// A session's transcript: its messages, tool calls and results.
import { diffView } from '../page/diff.js'
import { h } from '../page/dom.js'
import { render } from '../page/render.js'
import { valueView } from '../page/value.js'
import { words } from '../page/words.js'
import { get } from './api.js'
import { button, modal } from './controls.js'
import { text } from './text.js'
import { markdown } from './widgets.js'

/** @param {HTMLElement} element @param {string} html */
const showMarkdown = (element, html) => (render(element, markdown(html)), element)

/** @param {string} className @param {(Node | string)[]} summary @param {...Node} body */
const fold = (className, summary, ...body) => h('details', className, h('summary', {}, ...summary), ...body)

/** @param {Item & { kind: 'call' }} call */
function callCard({ tool, subject, arguments: given }) {
  const [count, body] = [h('small'), h('div', 'body', valueView(given))]
  const element = fold('tool running', [h('b', {}, tool), h('code', {}, subject), count], body)
  /** @param {Item & { kind: 'result' }} result */
  function finish({ text: output, failed, diff }) {
    element.className = `tool ${failed ? 'failed' : 'completed'}`
    if (!diff) return body.append(h('pre', failed ? 'error' : 'output', output))
    const lines = (/** @type {RegExp} */ sign) => diff.match(sign)?.length ?? 0
    count.append(h('span', 'added', `+${lines(/^\+/gm)}`), ' ', h('span', 'removed', `−${lines(/^-/gm)}`))
    body.replaceChildren(diffView(diff))
    element.open = true
  }
  return { element, finish }
}

/** @param {Exclude<Item, { kind: 'call' | 'result' }>} item @returns {HTMLElement[]} */
function plainItem(item) {
  switch (item.kind) {
    case 'user':
      return [h('div', 'said', item.text)]
    case 'note':
      return [fold('aside', [item.text.replace(/<\/?[\w-]+>/g, '').trim().split('\n')[0] || item.source], h('div', 'text', item.text))]
    case 'command':
      return [h('pre', item.failed ? 'error' : 'output', item.text)]
    case 'ending':
      return [item.reason.error ? h('pre', 'error', item.reason.error.message) : h('p', 'muted', text().endings[item.reason.kind])]
    case 'assistant':
      return [
        ...(item.reasoning ? [fold('aside', [text().reasoning], h('div', 'text', item.reasoning))] : []),
        ...(item.html ? [showMarkdown(h('div', 'markdown'), item.html)] : []),
      ]
  }
}

export function transcriptView() {
  const element = h('div', 'transcript')
  /** @type {Map<string, ReturnType<typeof callCard>>} */
  const open = new Map()
  let count = 0
  /** @param {Item} item */
  function add(item) {
    count += 1
    if (item.kind === 'result') return open.get(item.id)?.finish(item)
    if (item.kind !== 'call') return element.append(...plainItem(item))
    const card = callCard(item)
    open.set(item.id, card)
    element.append(card.element)
  }
  return {
    element,
    /** With `whole`, `items` is the entire log, and those already shown are skipped. @param {Item[]} items */
    add: (items, whole = false) => items.slice(whole ? count : 0).forEach(add),
  }
}

/** The reply that is still streaming. */
export function partialView() {
  const [label, thought, reply, status] = [h('span'), h('div', 'text'), h('div', 'markdown'), h('p', 'muted pulse')]
  const reasoning = fold('aside', [label], thought)
  reasoning.hidden = reply.hidden = status.hidden = true
  return {
    element: h('div', 'transcript', reasoning, reply, status),
    /** @param {PartialReply} partial @param {boolean} isRunning */
    update({ html, reasoning: thinking, retry }, isRunning) {
      label.textContent = html ? text().reasoning : text().thinking
      thought.textContent = thinking
      showMarkdown(reply, html)
      status.textContent = retry ? `${text().retrying}: ${retry}` : text().working
      reasoning.hidden = !thinking
      reply.hidden = !html
      status.hidden = !isRunning || Boolean(html || thinking)
    },
  }
}

/** @param {string} title @param {string} path The route that returns a child's items. */
export async function showTranscript(title, path) {
  const view = transcriptView()
  view.add(await get(path))
  const shown = modal(title, view.element, h('div', 'actions', button(words.close, () => shown.close())))
  shown.classList.add('wide')
}
