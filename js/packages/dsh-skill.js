// `@deepseek-ai/dsh-skill`, as plugins import it.

export const BUNDLED_SKILL_RANK = 600

/** @param {string} name */
export const isSkillName = name => /^[a-z\d]+(-[a-z\d]+)*$/.test(name)

/** @param {{ invocation: { modelInvocable: boolean } }} skill */
export const isModelInvocable = skill => skill.invocation.modelInvocable

/** @param {{ invocation: { userInvocable: boolean } }} skill */
export const isUserInvocable = skill => skill.invocation.userInvocable

/** @type {Record<string, string>} */
const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }

/** @param {string} text */
export const escapeText = text => text.replace(/[&<>]/g, character => ENTITIES[character])

/** @param {Record<string, string>} [base] */
function describeResources(base) {
  if (base?.kind === 'directory') return `Relative paths in this skill start at ${base.path}. Read those files only as you need them.`
  if (base?.kind === 'url') return `Relative addresses in this skill start at ${base.url}.`
  return base?.description ?? 'This skill has no files of its own.'
}

/** A skill as the `skill` tool shows it. @param {{ name: string, content: string, resourceBase?: Record<string, string> }} skill */
export const renderSkillContent = ({ name, content, resourceBase }) => `<skill_content name="${escapeText(name).replaceAll('"', '&quot;')}">
<skill_resources>
${escapeText(describeResources(resourceBase))}
</skill_resources>
<skill_instructions>
${content}
</skill_instructions>
</skill_content>`
