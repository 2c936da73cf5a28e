// Removes tools from every agent of a preset. Use it when a row registers more tools than you want.

/** @import { Context } from '@deepseek-ai/cordis' */
import Schema from '@deepseek-ai/schemastery'

export const name = 'without'
export const inject = ['tools']
export const Config = Schema.object({ tools: Schema.array(Schema.string()).min(1).required() })

/** @param {Context} ctx @param {ReturnType<typeof Config>} config */
export function apply(ctx, { tools }) {
  ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
    const assembly = await next()
    return { ...assembly, tools: assembly.tools.filter(tool => !tools.includes(tool.name)) }
  })

  // A model can call a tool that it was never offered.
  ctx.tools.guard(exec => (tools.includes(exec.name) ? `${exec.name} is not available in this preset` : undefined))
}
