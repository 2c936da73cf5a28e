// Offers each agent only the tools of its stage, refuses the others, and lets it look them up.

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import { Agent } from '@deepseek-ai/dsh-agent' */
import { ToolNotFoundError, defineTool } from '@deepseek-ai/dsh-tools'
import { STAGES, stageFor, stageOf } from './stages.mjs'

export const name = 'router'
export const inject = ['tools', 'systemPrompt']

/** @param {number} index */
const title = index => `stage ${index + 1} of ${STAGES.length} (${STAGES[index].name})`

/** @param {Agent} agent @param {string} tool */
const isOpen = (agent, tool) => stageFor(tool) <= stageOf(agent.session)

/** @param {Agent} agent @param {string} tool */
const status = (agent, tool) => (isOpen(agent, tool) ? 'available' : `locked until ${title(stageFor(tool))}`)

/** @param {Agent} agent */
function describeStage({ session }) {
  const stage = stageOf(session)
  return `You are in ${title(stage)}. ${STAGES[stage].goal}`
}

const output = /** @type {const} */ ({
  schema: { type: 'string' },
  /** @param {unknown} _args @param {string} text */
  render: (_args, text) => [{ type: /** @type {const} */ ('text'), text }],
})

/** @param {Context} ctx */
export function apply(ctx) {
  // A section, unlike a message, survives compaction.
  ctx.systemPrompt.section({ name: 'router:stage', order: 50, text: ({ agent }) => describeStage(agent) })

  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const assembly = await next()
    return { ...assembly, tools: assembly.tools.filter(tool => isOpen(agent, tool.name)) }
  })

  // This enforces the stages. Hiding a tool is not enough, since a model can call one that it was never offered.
  ctx.tools.guard(({ agent, name }) => {
    if (isOpen(agent, name)) return undefined
    if (!ctx.tools.get(name, agent)) return `there is no tool ${name}; tools_catalog lists them`
    return `${name} is ${status(agent, name)}. ${describeStage(agent)} If the tool belongs in this stage, tell the user; do not work around the gate.`
  })

  ctx.tools.register(defineTool({
    name: 'tools_catalog',
    description: 'List every tool, locked ones too.',
    parameters: {},
    output,
    isConcurrencySafe: () => true,
    execute: (_args, { agent }) =>
      [describeStage(agent), ...ctx.tools.schemas(agent).map(({ name }) => `${name}: ${status(agent, name)}`)].join('\n'),
  }))

  ctx.tools.register(defineTool({
    name: 'tools_help',
    description: 'Describe a tool, locked or not, without calling it.',
    parameters: { name: { type: 'string', required: true } },
    output,
    isConcurrencySafe: () => true,
    execute({ name }, { agent }) {
      const tool = ctx.tools.schemas(agent).find(tool => tool.name === name)
      if (!tool) throw new ToolNotFoundError(name, 'tools_catalog lists them')
      return `${name}: ${status(agent, name)}\n${tool.description}\nParameters: ${JSON.stringify(tool.parameters)}`
    },
  }))
}
