// `@deepseek-ai/dsh-brand`, as plugins import it.
export { brand as brandNumber, brand as brandString } from './internal/values.js'
