// `util.styleText` and `util.parseEnv`.
import process from '../process.js'
import { coded, string } from './errors.js'

/** The codes that turn each style on and off. @type {Map<string, number[]>} */
const STYLES = new Map(Object.entries({
  reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], blink: [5, 25], inverse: [7, 27], hidden: [8, 28],
  strikethrough: [9, 29], doubleunderline: [21, 24], overlined: [53, 55], gray: [90, 39], grey: [90, 39], bgGray: [100, 49],
}))
for (const [index, colour] of ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'].entries()) {
  const background = `bg${colour[0].toUpperCase()}${colour.slice(1)}`
  STYLES.set(colour, [30 + index, 39]).set(`${colour}Bright`, [90 + index, 39])
  STYLES.set(background, [40 + index, 49]).set(`${background}Bright`, [100 + index, 49])
}

/** @param {any} stream */
function showsColour(stream) {
  const { FORCE_COLOR, NO_COLOR, TERM } = process.env
  return FORCE_COLOR === undefined ? stream.isTTY && !NO_COLOR && TERM !== 'dumb' : ['', '1', '2', '3', 'true'].includes(FORCE_COLOR)
}

/** @param {string | string[]} format @param {string} text @param {{ validateStream?: boolean, stream?: unknown }} options */
export function styleText(format, text, { validateStream = true, stream = process.stdout } = {}) {
  const styled = [format].flat().filter(name => name !== 'none').reduceRight((inner, name) => {
    const [on, off] = STYLES.get(name) ?? []
    if (on === undefined) throw coded('ERR_INVALID_ARG_VALUE', `The format '${name}' is not a style`)
    return `\x1b[${on}m${inner}\x1b[${off}m`
  }, string(text, 'text'))
  return !validateStream || showsColour(stream) ? styled : text
}

const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm

/** @param {string} content The text of a `.env` file. */
export function parseEnv(content) {
  const found = string(content, 'content').replace(/^\ufeff|\r/g, '').matchAll(ASSIGNMENT)
  return Object.fromEntries([...found].map(([, name, double, single, back, bare]) => [name, double?.replaceAll('\\n', '\n') ?? single ?? back ?? bare.trim()]))
}
