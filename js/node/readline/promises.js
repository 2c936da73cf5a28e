import { PromiseInterface as Interface } from '../internal/readline.js'

export default { Interface, createInterface: (/** @type {unknown} */ first, /** @type {unknown} */ second) => new Interface(first, second) }
