// Buttons, forms and dialogs for mounted views.
import { h } from '../page/dom.js'
import { el, memo } from '../page/render.js'
import { explain } from './errors.js'
import { act, isBusy, mount } from './view.js'

/** @import { Content, Described, Props } from '../page/render.js' */

const policy = window.trustedTypes?.createPolicy('markdown', { createHTML: html => html })

/** Unlike `disabled`, this leaves the focus where it is. @param {string} name */
const whileBusy = name => ({ ariaDisabled: isBusy(name) ? 'true' : null })

/** @param {string} label @param {string} name The action's name, as for `act`. @param {() => unknown} run */
export const button = (label, name, run, className = 'button') =>
  el('button', { type: 'button', className, ...whileBusy(name), onclick: () => void act(name, run) }, label)

/** @param {string} name @param {(form: HTMLFormElement) => unknown} run @param {string} className @param {...Content} children */
export function form(name, run, className, ...children) {
  /** @param {SubmitEvent} event */
  const onsubmit = event => (event.preventDefault(), void act(name, () => run(/** @type {HTMLFormElement} */ (event.target))))
  return el('form', { className, onsubmit }, ...children)
}

/** @param {string} label @param {string} name That of its form. */
export const submit = (label, name, className = 'button primary') => el('button', { type: 'submit', className, ...whileBusy(name) }, label)

/** @param {string} label @param {...Content} controls */
export const field = (label, ...controls) => el('label', 'field', el('span', {}, label), ...controls)

/** @param {Props<'select'>} props @param {string[]} values @param {string} chosen It is offered even if it is not among `values`. */
export const select = (props, values, chosen) =>
  el('select', { ...props, value: chosen }, [...new Set([...values, chosen])].map(value => el('option', { key: value, value }, value)))

/** A text input with suggestions. @param {string} id @param {Props<'input'>} props @param {string[]} suggestions */
export const combo = (id, props, suggestions) => [
  el('input', { spellcheck: false, autocomplete: 'off', ...props, attributes: { list: id } }),
  el('datalist', { id }, suggestions.map(value => el('option', { key: value, value }))),
]

/** @param {string} lead @param {string} fault */
export const errorCard = (lead, fault) =>
  el('section', { className: 'card fault', role: 'alert' }, lead && el('p', {}, lead), el('pre', 'error', explain(fault)))

/** @param {Node} node @returns {Content} */
function describe(node) {
  if (!(node instanceof HTMLElement)) return node.textContent
  const attributes = Object.fromEntries([...node.attributes].map(({ name, value }) => [name, value]))
  const link = node instanceof HTMLAnchorElement ? { target: '_blank', rel: 'noreferrer', title: node.href } : {}
  return { tag: node.localName, props: { attributes: { ...attributes, ...link } }, children: [...node.childNodes].map(describe) }
}

/** The only way in which markup enters the page. @param {string} html Markdown that the server has rendered. */
export const markdown = (html, className = '') =>
  memo(undefined, [html, className], () => {
    const { content } = h('template', { innerHTML: policy?.createHTML(html) ?? html })
    return el('div', `markdown ${className}`, [...content.childNodes].map(describe))
  })

/** A dialog that opens at once, over everything. @param {string} title @param {(close: () => void) => Content} view */
export function modal(title, view, className = '') {
  const [element, open] = [document.body.appendChild(h('dialog', { className, ariaLabel: title })), new AbortController()]
  const close = () => element.close()
  element.onclose = () => (open.abort(), element.remove())
  // The title takes the focus, so that a key meant for something else cannot press a button.
  const draw = mount(element, open.signal, () => [el('h2', { tabIndex: -1, autofocus: true }, title), view(close)])
  element.showModal()
  return { element, draw, close, signal: open.signal }
}
