// `@deepseek-ai/dsh-lazy-require`, as plugins import it.
import module from '../node/module.js'

/** @type {(specifier: string, parentUrl: string) => () => unknown} */
export const createLazyRequire = (specifier, parentUrl) => () => module.createRequire(parentUrl)(specifier)
