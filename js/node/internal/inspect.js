// Values as text, in Node's notation.

const DEFAULTS = { depth: 2, breakLength: 80, maxArrayLength: 100, maxStringLength: 10000, compact: 3, sorted: false, customInspect: true }
const CUSTOM = Symbol.for('nodejs.util.inspect.custom')
/** @type {Record<string, string>} */
const ESCAPES = { '\n': '\\n', '\t': '\\t', '\r': '\\r', '\b': '\\b', '\f': '\\f', '\\': '\\\\' }

/**
 * `path` holds the objects being printed, `circular` those that something inside them points back to,
 * and `lastLevel` is the level of the object that was opened last.
 * @typedef {{ options: Record<string, any>, path: object[], circular: object[], lastLevel: number }} State
 */

/** @param {string} text */
function quote(text) {
  const mark = ["'", '"', '`'].find(candidate => !text.includes(candidate)) ?? "'"
  const escaped = text.replace(/[\p{Cc}\\]/gu, char => ESCAPES[char] ?? `\\x${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark
}

/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`

/** @param {unknown} value @param {State} state */
function primitive(value, { options }) {
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value !== 'string') return Object.is(value, -0) ? '-0' : String(value)
  const left = value.length - (options.maxStringLength ?? Infinity)
  return left > 0 ? `${quote(value.slice(0, -left))}... ${plural(left, 'more character')}` : quote(value)
}

/** The text printed before an object's members, such as a function's name, if any. @param {any} value @param {State} state */
function label(value, state) {
  if (typeof value === 'function') {
    if (!Function.prototype.toString.call(value).startsWith('class')) {
      return `[${value[Symbol.toStringTag] ?? 'Function'}${value.name ? `: ${value.name}` : ' (anonymous)'}]`
    }
    const parent = Object.getPrototypeOf(value).name
    return `[class ${value.name || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`
  }
  if (value instanceof Date) return value.toJSON() ?? 'Invalid Date'
  if (value instanceof RegExp) return String(value)
  if (value[Symbol.toStringTag] === 'URL') return `[URL: ${value.href}]`
  if (value instanceof Error) {
    // QuickJS leaves the name and the message out of `stack`.
    const [heading, stack] = [Error.prototype.toString.call(value), String(value.stack ?? '').trimEnd()]
    return stack ? (stack.startsWith(heading) ? stack : `${heading}\n${stack}`) : `[${heading}]`
  }
  const Boxed = [Number, String, Boolean, BigInt, Symbol].find(Kind => value instanceof Kind)
  return Boxed && `[${Boxed.name}: ${primitive(value.valueOf(), state)}]`
}

/** @param {any} value */
const isList = value => Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView))

/** @param {any} value @param {State} state @returns {string[]} */
function items(value, state) {
  const limit = state.options.maxArrayLength ?? Infinity
  const all = isList(value) ? value : value instanceof Map || value instanceof Set ? [...value] : []
  const shown = []
  let index = 0
  while (index < all.length && shown.length < limit) {
    const start = index
    while (index < all.length && !(index in all)) index++
    if (index > start) shown.push(`<${plural(index - start, 'empty item')}>`)
    else if (value instanceof Map) shown.push(all[index++].map((/** @type {unknown} */ part) => show(part, state)).join(' => '))
    else shown.push(show(all[index++], state))
  }
  return index < all.length ? [...shown, `... ${plural(all.length - index, 'more item')}`] : shown
}

/** @param {any} value @param {State} state */
function properties(value, state) {
  const indexed = isList(value) || value instanceof String
  const shown = []
  for (const key of Reflect.ownKeys(value)) {
    if (indexed && typeof key === 'string' && /^\d+$/.test(key)) continue
    const { enumerable, get, set, value: member } = Object.getOwnPropertyDescriptor(value, key) ?? {}
    if (!enumerable && !(value instanceof Error && (key === 'cause' || key === 'errors'))) continue
    const name = typeof key === 'symbol' || !enumerable ? `[${String(key)}]` : /^[a-z_]\w*$/i.test(key) ? key : quote(key)
    const accessors = [get && 'Getter', set && 'Setter'].filter(Boolean).join('/')
    shown.push(`${name}: ${accessors ? `[${accessors}]` : show(member, state)}`)
  }
  return state.options.sorted ? shown.toSorted() : shown
}

/** @param {any} value @param {State} state @returns {string} */
function show(value, state) {
  if (Object(value) !== value) return primitive(value, state)
  const { options, path, circular } = state
  const [level, depth] = [path.length, options.depth ?? Infinity]
  if (options.customInspect && typeof value[CUSTOM] === 'function') {
    const own = value[CUSTOM](depth - level, { ...options, stylize: String }, inspect)
    if (own !== value) return typeof own === 'string' ? own : show(own, state)
  }
  if (path.includes(value)) return `[Circular *${circular.indexOf(value) + 1 || circular.push(value)}]`

  const prototype = Object.getPrototypeOf(value)
  const name = prototype ? prototype.constructor?.name || 'Object' : '[Object: null prototype]'
  const words = label(value, state)
  const size = isList(value) ? value.length : value instanceof Map || value instanceof Set ? value.size : undefined
  if (level > depth && (size || Object.keys(value).length > 0)) return prototype ? `[${name}]` : name

  path.push(value)
  if (size || Object.keys(value).length > 0) state.lastLevel = level
  const members = [...items(value, state), ...properties(value, state)]
  path.pop()

  const reference = circular.includes(value) ? `<ref *${circular.indexOf(value) + 1}> ` : ''
  const kind = words ?? (name === 'Object' || name === 'Array' ? '' : size === undefined ? name : `${name}(${size})`)
  const [open, close] = isList(value) ? '[]' : '{}'
  const start = `${reference}${kind}${kind && ' '}${open}`
  if (members.length === 0) return words ?? start + close
  const width = members.join(', ').length + start.length + level * 2 + 12
  const isFlat = options.compact === true || state.lastLevel - level < options.compact
  if (isFlat && width <= options.breakLength && ![start, ...members].some(text => text.includes('\n'))) {
    return `${start} ${members.join(', ')} ${close}`
  }
  return `${start}\n${members.join(',\n').replace(/^/gm, '  ')}\n${close}`
}

/** @param {unknown} value @param {any} [options] @param {number | null} [depth] With the older `(value, showHidden, depth)`. */
export function inspect(value, options, depth) {
  const given = typeof options === 'object' ? options : depth === undefined ? {} : { depth }
  return show(value, { options: { ...inspect.defaultOptions, ...given }, path: [], circular: [], lastLevel: 0 })
}
inspect.custom = CUSTOM
inspect.defaultOptions = DEFAULTS
