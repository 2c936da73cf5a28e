// `@deepseek-ai/dsh-system-prompt`: turns an assembly into text, by the rules of `src/agent/prompt.rs`.

export const PERSONA_SECTION = 'deployment:persona'
/** Later releases of dsh gave the same section this name. */
export const PERSONA_PREFIX_SECTION = PERSONA_SECTION
export const PERSONA_SUFFIX_SECTION = 'deployment:persona-suffix'
export const PERSONA_ORDER = 0
export const TOOL_ORDER_REST = '<unlisted-tools>'

/** @typedef {{ name: string, text: string }} Part */
/** @typedef {{ sections: Part[], contexts: Part[], variables: Record<string, string | undefined> }} Assembly */

/** @param {Part[]} parts @param {Assembly['variables']} variables */
const filled = (parts, variables) =>
  parts
    .filter(({ text }) => text.trim())
    .map(({ name, text }) => ({
      name,
      text: text.replace(/\{\{([a-z]\w*)\}\}/g, (reference, key) => {
        if (Object.hasOwn(variables, key) && variables[key] !== undefined) return variables[key]
        throw new Error(`the prompt section \`${name}\` uses ${reference}; the variables are: ${Object.keys(variables).join(', ')}`)
      }),
    }))

/** @param {Part[]} parts */
export const joinContextSections = parts => parts.map(({ text }) => text).join('\n\n')

/** @param {Assembly} assembly */
export const renderPrompt = ({ sections, variables }) => joinContextSections(filled(sections, variables))

/** @param {Assembly} assembly */
export const renderContextSections = ({ contexts, variables }) => filled(contexts, variables)

/** @param {Assembly} assembly */
export const renderContextSnapshot = assembly => joinContextSections(renderContextSections(assembly))
