import native from 'qdsh:native'

/** Leaves a malformed escape as it is. @param {string} text */
const unescape = text => text.replace(/(?:%[\da-f]{2})+/gi, run => native.decodeUtf8(Uint8Array.from(run.slice(1).split('%'), pair => Number.parseInt(pair, 16))))

/** @param {unknown} text @param {string | null} [separator] @param {string | null} [equals] */
function parse(text, separator, equals, { maxKeys = 1000, decodeURIComponent: decode = unescape } = {}) {
  /** @type {Record<string, string | string[]>} */
  const parsed = Object.create(null)
  for (const pair of typeof text === 'string' ? text.split(separator || '&', maxKeys || undefined).filter(Boolean) : []) {
    const [first, ...rest] = pair.replaceAll('+', ' ').split(equals || '=')
    const [name, value] = [decode(first), decode(rest.join(equals || '='))]
    parsed[name] = name in parsed ? [parsed[name], value].flat() : value
  }
  return parsed
}

/** @param {any} value */
const toText = value => (['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value) ? `${value}` : '')

/** @param {object} [values] @param {string | null} [separator] @param {string | null} [equals] */
const stringify = (values, separator, equals, { encodeURIComponent: encode = encodeURIComponent } = {}) =>
  Object.entries(values ?? {})
    .flatMap(([name, value]) => [value].flat().map(item => `${encode(name)}${equals || '='}${encode(toText(item))}`))
    .join(separator || '&')

export default { parse, stringify, decode: parse, encode: stringify, escape: encodeURIComponent, unescape }
