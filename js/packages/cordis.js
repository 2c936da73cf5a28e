// `@deepseek-ai/cordis`, as plugins import it.
export { Context } from '../cordis/context.js'
export { isBailed } from '../cordis/events.js'
export { Fiber, FiberState } from '../cordis/fiber.js'
export { ValidationError } from '../cordis/plugin.js'
export { Service } from '../cordis/service.js'

const SYMBOLS = 'check checkProto config effect extend filter init initHooks intercept invoke isolate metadata original receiver resolveConfig shadow tracker'

export const symbols = Object.fromEntries(SYMBOLS.split(' ').map(name => [name, Symbol.for(`cordis.${name}`)]))
