// Plugins have no access to the terminal. A script has, but only as plain streams.
import native from 'qdsh:native'

export default { isatty: (/** @type {unknown} */ fd) => Number.isInteger(fd) && (native.program?.isTerminal(Number(fd)) ?? false) }
