// Approvals, questions and the review of a plan. They are not modal and take no focus, so that the user can go on
// typing, scroll back or look at another session before deciding.
import { el } from '../page/render.js'
import { isComposing } from './composer.js'
import { visible } from './controls.js'
import { translateApproval } from './server-text.js'
import { stored } from './stored.js'
import { text } from './text.js'
import { act, redraw } from './view.js'
import { button, form, markdown, submit } from './widgets.js'

/** @import { Content, Described } from '../page/render.js' */
/** @typedef {{ selected: string[], custom: string }} Answer */
/**
 * @typedef {object} Answering
 * @property {(response: object) => Promise<unknown>} respond
 * @property {(index: number) => Answer} answer What has been filled in for the question at this position.
 * @property {(index: number, change: Partial<Answer>) => void} edit
 */

/** All responses share a name, so that a double click cannot also answer the next request. */
const RESPOND = 'respond'

/** @param {Described} described @param {object} props */
const withProps = (described, props) => ({ ...described, props: { ...described.props, ...props } })

/** @param {Ask & { kind: 'approval' }} ask @param {Answering} answering */
function approval({ tool, reason, pattern, arguments: given }, { respond }) {
  // The arguments are shown in full, with nothing collapsed, since the user is approving all of them.
  const shown = Object.entries(typeof given === 'object' && given ? given : { '': given })
  const facts = shown.map(([name, value]) => [el('dt', {}, name), el('dd', {}, el('code', 'text', visible(typeof value === 'string' ? value : JSON.stringify(value))))])
  return [
    el('h2', {}, text().approval),
    el('div', 'asked', el('p', {}, el('b', {}, tool), ' · ', visible(translateApproval(reason))), facts.length > 0 && el('dl', 'value', facts)),
    pattern && el('small', 'pattern', text().sessionCovers, visible(translateApproval(pattern)).split('`').map((part, index) => (index % 2 ? el('code', {}, part) : part))),
    el('div', 'actions',
      button(text().reject, RESPOND, () => respond({ kind: 'reject' })),
      pattern && button(text().allowSession, RESPOND, () => respond({ kind: 'always' })),
      button(text().allow, RESPOND, () => respond({ kind: 'allow' }), 'button primary')),
  ]
}

/** @param {string} label @param {number} index @param {Answering} answering */
const ownWords = (label, index, { answer, edit }) =>
  el('input', { placeholder: label, ariaLabel: label, value: answer(index).custom, oninput: ({ target }) => edit(index, { custom: /** @type {HTMLInputElement} */ (target).value }) })

/** @param {Question} question @param {string} approve @param {Answering} answering */
function planReview({ id, detail }, approve, answering) {
  /** @param {string[]} selected @param {string} [custom] */
  const respond = (selected, custom) => answering.respond({ kind: 'answers', answers: [{ id, selected, custom }] })
  const feedback = answering.answer(0).custom
  // Approving would discard the feedback, so the button is disabled while there is any.
  const yes = button(text().approve, RESPOND, () => respond([approve]), 'button primary')
  return [
    el('h2', {}, text().planReview),
    markdown(detail ?? '', 'asked plan'),
    form(RESPOND, () => respond([], feedback), 'inline',
      ownWords(text().feedback, 0, answering), submit(text().keepPlanning, RESPOND, 'button'), withProps(yes, { disabled: feedback.trim() !== '' })),
  ]
}

/** @param {Question} question @param {number} index @param {Answering} answering */
function questionView({ header, question, options, multiSelect, detail }, index, answering) {
  const { selected } = answering.answer(index)
  /** @param {string} label */
  function choose(label) {
    const toggled = selected.includes(label) ? selected.filter(other => other !== label) : [...selected, label]
    answering.edit(index, { selected: multiSelect ? toggled : [label] })
  }
  const choices = options.map(({ label, description }) =>
    el('label', 'option',
      el('input', { type: multiSelect ? 'checkbox' : 'radio', name: `question-${index}`, checked: selected.includes(label), oninput: () => choose(label) }),
      el('span', {}, label, el('small', {}, description))))
  return el('fieldset', {}, el('legend', {}, el('small', {}, header), question), markdown(detail ?? ''), choices, ownWords(text().ownAnswer, index, answering))
}

/** @param {Question[]} questions @param {Answering} answering */
function questionsView(questions, answering) {
  const answers = questions.map(({ id }, index) => {
    const { selected, custom } = answering.answer(index)
    return { id, selected, custom: custom.trim() || undefined }
  })
  const blanks = answers.flatMap(({ selected, custom }, index) => (selected.length > 0 || custom ? [] : [index]))
  const respond = () => answering.respond({ kind: 'answers', answers })
  /** Goes on to a question without an answer, which may be out of view. Enter in a field also clicks. @param {any} event */
  function onclick(event) {
    if (blanks.length === 0) return
    event.preventDefault()
    const question = event.target.form.querySelectorAll('fieldset')[blanks[0]]
    question.querySelector('input').focus()
    question.scrollIntoView({ block: 'nearest' })
  }
  const answered = answers.length - blanks.length
  return [
    el('h2', {}, text().questions),
    form(RESPOND, respond, 'questions',
      el('div', 'asked', questions.map((question, index) => questionView(question, index, answering))),
      el('div', 'actions',
        answers.length > 1 && el('small', 'gap', text().answered(answered, answers.length)),
        answered > 0 && blanks.length > 0 && button(text().skipRest, RESPOND, respond),
        button(text().dismiss, RESPOND, () => answering.respond({ kind: 'dismiss' })),
        withProps(submit(text().answer, RESPOND), { onclick }))),
  ]
}

/** @param {Ask} ask @param {Answering} answering @returns {[string, Content]} */
function labelAndBody(ask, answering) {
  if (ask.kind === 'approval') return [text().approval, approval(ask, answering)]
  const [first] = ask.questions
  if (first?.intent && ask.questions.length === 1) return [text().planReview, planReview(first, first.intent.approve, answering)]
  return [text().questions, questionsView(ask.questions, answering)]
}

/**
 * Gives the view of a session's oldest open request.
 * @param {string} session @param {(action: unknown) => Promise<unknown>} post
 */
export function askView(session, post) {
  const none = { key: '', answers: /** @type {Record<number, Answer>} */ ({}) }
  const filled = stored(`answers ${session}`, none)
  return (/** @type {Ask} */ ask) => {
    const key = `${ask.id} ${ask.callId}`
    const answers = () => (filled.get().key === key ? filled.get().answers : {})
    /** @type {Answering} */
    const answering = {
      respond: response => post({ answer: { ask: ask.id, response } }).then(() => filled.set(none)),
      answer: index => answers()[index] ?? { selected: [], custom: '' },
      edit: (index, change) => (filled.set({ key, answers: { ...answers(), [index]: { ...answering.answer(index), ...change } } }), redraw()),
    }
    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      // A stray Escape must not discard what has been filled in.
      if (event.key !== 'Escape' || isComposing(event) || Object.keys(answers()).length > 0) return
      act(RESPOND, () => answering.respond({ kind: 'dismiss' }))
    }
    const [ariaLabel, body] = labelAndBody(ask, answering)
    return el('dialog', { key, open: true, tabIndex: -1, ariaLabel, onkeydown }, body)
  }
}
