// The `value` of a built-in tool's result. It has dsh's fields, and also serves as the text that earlier plugins
// expect there: in a template, in JSON, and with the methods of a string.

/** @type {WeakMap<object, string>} */
const texts = new WeakMap()

/** @param {unknown} value The text behind it, if it has one. */
export const textBehind = value => texts.get(/** @type {object} */ (value))

/** @this {object} */
function text() {
  return texts.get(this) ?? ''
}

const TEXT_LIKE = Object.create(String.prototype, {
  toString: { value: text },
  valueOf: { value: text },
  toJSON: { value: text },
  length: {
    get() {
      return text.call(this).length
    },
  },
})

/**
 * @param {object} fields
 * @param {string} rendered
 */
export function structuredText(fields, rendered) {
  texts.set(Object.setPrototypeOf(fields, TEXT_LIKE), rendered)
  return fields
}
