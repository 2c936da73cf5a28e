// `@deepseek-ai/cordis`, as plugins import it.
export { Context } from '../cordis/context.js'
export { isBailed } from '../cordis/events.js'
export { Fiber, FiberState } from '../cordis/fiber.js'
export { ValidationError } from '../cordis/plugin.js'
export { Service } from '../cordis/service.js'
