// `@deepseek-ai/dsh-agent-default-model`, as plugins import it.
import Schema from './schemastery.js'

const required = Schema.string().with({ required: true })

export const AGENT_DEFAULT_MODEL_SETTINGS_NAMESPACE = 'agent-default-model'
export const AGENT_DEFAULT_MODEL_SETTINGS_SCHEMA = Schema.object({ provider: required, model: required, reasoningEffort: Schema.string() })
