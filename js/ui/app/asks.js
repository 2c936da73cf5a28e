// Approvals, questions and the review of a plan, as dialogs.
import { h } from '../page/dom.js'
import { render } from '../page/render.js'
import { valueView } from '../page/value.js'
import { button, showError, dialog, form } from './controls.js'
import { text } from './text.js'
import { markdown } from './widgets.js'

/** @param {HTMLElement} element @param {string} html */
const showMarkdown = (element, html) => (render(element, markdown(html)), element)

/** @typedef {(response: object) => Promise<unknown>} Respond */

/** @param {Ask & { kind: 'approval' }} ask @param {Respond} respond */
function approval({ tool, reason, arguments: given }, respond) {
  const actions = h('div', 'actions', button(text().reject, () => respond({ kind: 'reject' })), button(text().allow, () => respond({ kind: 'allow' }), 'button primary'))
  // Show the arguments in full, with nothing collapsed, since the user is approving all of them.
  const shown = typeof given === 'object' && given ? Object.entries(given) : []
  const facts = shown.flatMap(([name, value]) => [h('dt', {}, name), h('dd', {}, h('code', 'text', typeof value === 'string' ? value : JSON.stringify(value)))])
  return dialog(text().approval, h('p', {}, h('b', {}, tool), ' · ', reason), facts.length > 0 ? h('dl', 'value', ...facts) : valueView(given), actions)
}

/** @param {Question} question @param {string} approve @param {Respond} respond */
function planReview({ id, detail }, approve, respond) {
  const feedback = h('input', { placeholder: text().feedback, ariaLabel: text().feedback })
  /** @param {string[]} selected @param {string} [custom] */
  const answer = (selected, custom) => respond({ kind: 'answers', answers: [{ id, selected, custom }] })
  const yes = button(text().approve, () => answer([approve]), 'button primary')
  // Approving would discard the feedback, so the button is disabled while there is any.
  feedback.oninput = () => (yes.disabled = feedback.value.trim() !== '')
  const actions = form(text().keepPlanning, () => answer([], feedback.value), submit => [feedback, Object.assign(submit, { className: 'button' }), yes], 'inline')
  return dialog(text().planReview, showMarkdown(h('div', 'markdown plan'), detail ?? ''), actions)
}

/** @param {Question} question */
function questionView({ id, header, question, options, multiSelect, detail }) {
  const boxes = options.map(({ label }) => h('input', { type: multiSelect ? 'checkbox' : 'radio', name: id, value: label }))
  const own = h('input', { placeholder: text().ownAnswer, ariaLabel: text().ownAnswer })
  const labels = options.map(({ label, description = '' }, index) => h('label', 'option', boxes[index], h('span', {}, label, h('small', {}, description))))
  return {
    element: h('fieldset', {}, h('legend', {}, h('small', {}, header ?? ''), question), showMarkdown(h('div', 'markdown'), detail ?? ''), ...labels, own),
    answer: () => ({ id, selected: boxes.filter(box => box.checked).map(box => box.value), custom: own.value.trim() || undefined }),
  }
}

/** @param {Ask} ask @param {Respond} respond */
function open(ask, respond) {
  if (ask.kind === 'approval') return approval(ask, respond)
  const [first] = ask.questions
  if (first.intent && ask.questions.length === 1) return planReview(first, first.intent.approve, respond)
  const views = ask.questions.map(questionView)
  const dismiss = button(text().dismiss, () => respond({ kind: 'dismiss' }))
  const answer = () => respond({ kind: 'answers', answers: views.map(view => view.answer()) })
  return dialog(text().questions, form(text().answer, answer, submit => [...views.map(view => view.element), h('div', 'actions', dismiss, submit)], 'stack'))
}

/**
 * Shows the oldest pending approval or question. Its dialog closes once it is answered, here or in another tab.
 * It is not modal, so that the user can scroll back, or look at another session, before deciding.
 * @param {(action: unknown) => Promise<unknown>} act
 * @param {HTMLElement} place
 */
export function askDialogs(act, place) {
  /** @type {{ key: string, element: HTMLDialogElement } | undefined} */
  let shown
  return (/** @type {Ask[]} */ [ask]) => {
    const key = JSON.stringify(ask)
    if (shown?.key === key) return
    shown?.element.close()
    shown = undefined
    if (!ask) return
    /** @type {Respond} */
    const respond = response => act({ answer: { ask: ask.id, response } })
    shown = { key, element: open(ask, respond) }
    shown.element.onkeydown = event => void (event.key === 'Escape' && respond({ kind: 'dismiss' }).catch(showError))
    place.appendChild(shown.element).show()
  }
}
