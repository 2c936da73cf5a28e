import { Interface } from './internal/readline.js'
import promises from './readline/promises.js'

export default { Interface, promises, createInterface: (/** @type {unknown} */ first, /** @type {unknown} */ second) => new Interface(first, second) }
