// A view describes what should be on the page, and `render` changes only what differs. Nodes that stay keep their
// focus, selection and scroll position.

/** @typedef {{ key?: unknown, tag: string, props: Record<string, any>, children: Content[] }} Described */
/** @typedef {{ key: unknown, inputs: unknown[], build: () => Described | Node }} Memo */
/** @typedef {Described | Memo | Node | string | false | null | undefined | ContentList} Content */
/** @typedef {Content[]} ContentList */
/** @typedef {{ node: Node, from: Described | Node | string, inputs?: unknown[] }} Rendered */
/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @typedef {Partial<HTMLElementTagNameMap[Tag]> & { key?: unknown, attributes?: any }} Props
 */

/** The user changes these too, so they are compared with the element and not with its last description. */
const CONTROLLED = ['value', 'checked']

/** @type {WeakMap<Element, Map<string, Rendered>>} */
const renderedIn = new WeakMap()

/**
 * Describes an element. A string among its children becomes text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Omit<Props<Tag>, 'attributes'> & { attributes?: Record<string, string> }} [props] A string is its
 * class. `key` identifies an item of a list.
 * @param {...Content} children
 * @returns {Described}
 */
export function el(tag, props = /** @type {any} */ ({}), ...children) {
  const { key, ...others } = typeof props === 'string' ? { key: undefined, className: props } : props
  return { key, tag, props: others, children }
}

/**
 * Content that is built again only when one of `inputs` changes.
 * @param {unknown} key @param {unknown[]} inputs @param {Memo['build']} build @returns {Memo}
 */
export const memo = (key, inputs, build) => ({ key, inputs, build })

/** Makes `content` the children of `parent`. Nodes that other code put there stay. @param {Element} parent @param {...Content} content */
export function render(parent, ...content) {
  const focused = document.activeElement
  patchChildren(parent, content)
  // Moving a node takes the focus from it.
  if (focused instanceof HTMLElement && focused !== document.activeElement && document.activeElement === document.body) focused.focus({ preventScroll: true })
}

/**
 * Yields each child with its key, or else its position. Gaps count, so a child that comes or goes displaces no other.
 * @param {Content[]} content @returns {Generator<[string, Described | Memo | Node | string]>}
 */
function* identified(content, list = '') {
  for (const [index, child] of content.entries()) {
    if (Array.isArray(child)) yield* identified(child, `${list}${index}.`)
    else if (child) yield [typeof child === 'object' && 'key' in child && child.key !== undefined ? `${list}=${child.key}` : list + index, child]
  }
}

/** @param {Element} parent @param {Content[]} content */
function patchChildren(parent, content) {
  const before = renderedIn.get(parent)
  /** @type {Map<string, Rendered>} */
  const after = new Map()
  for (const [given, child] of identified(content)) {
    const id = after.has(given) ? `${given}#${after.size}` : given
    after.set(id, patchChild(child, before?.get(id)))
  }
  renderedIn.set(parent, after)
  for (const [id, { node }] of before ?? []) if (after.get(id)?.node !== node && node.parentNode === parent) parent.removeChild(node)
  /** @type {Node | null} */
  let next = parent.firstChild
  for (const { node } of after.values()) {
    if (node === next) next = node.nextSibling
    else parent.insertBefore(node, next)
  }
}

/** @param {Described | Memo | Node | string} child @param {Rendered} [old] @returns {Rendered} */
function patchChild(child, old) {
  if (child instanceof Node) return { node: child, from: child }
  if (typeof child === 'string') return { node: patchText(child, old), from: child }
  if ('tag' in child) return { node: patchElement(child, old), from: child }
  const isSame = old?.inputs?.length === child.inputs.length && old.inputs.every((input, index) => Object.is(input, child.inputs[index]))
  return isSame ? old : { ...patchChild(child.build(), old), inputs: child.inputs }
}

/** @param {string} text @param {Rendered} [old] */
function patchText(text, old) {
  if (typeof old?.from !== 'string') return new Text(text)
  const node = /** @type {Text} */ (old.node)
  // Appending keeps a selection within text that is still arriving.
  if (!text.startsWith(old.from)) node.data = text
  else if (text !== old.from) node.appendData(text.slice(old.from.length))
  return node
}

/** @param {Described} described @param {Rendered} [old] */
function patchElement({ tag, props, children }, old) {
  const last = typeof old?.from === 'object' && 'tag' in old.from && old.from.tag === tag ? old.from : undefined
  const element = last ? /** @type {Element} */ (old?.node) : document.createElement(tag)
  // Children come first, since a `select` takes only a value that it has an option for.
  patchChildren(element, children)
  for (const name in { ...last?.props, ...props }) {
    const [value, current] = [props[name], CONTROLLED.includes(name) && last ? Reflect.get(element, name) : last?.props[name]]
    if (name === 'attributes') patchAttributes(element, value, current)
    else if (value !== current) Reflect.set(element, name, value ?? Reflect.get(document.createElement(tag), name))
  }
  return element
}

/** @param {Element} element @param {Record<string, string>} wanted @param {Record<string, string>} current */
function patchAttributes(element, wanted = {}, current = {}) {
  for (const name in current) if (!(name in wanted)) element.removeAttribute(name)
  for (const name in wanted) if (wanted[name] !== current[name]) element.setAttribute(name, wanted[name])
}
