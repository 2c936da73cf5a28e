// Groups errors that differ only in a path, a number or an id.

const BETWEEN_WORDS = /([\s"'`()[\]{},;:]+)/
const PARTICULAR = /[\d/\\]|\w\.\w/
/** The number after one of these says what went wrong, not where. */
const BEFORE_A_CODE = /^(http|code|status|signal)$/i

/** What errors of one cause have in common. @param {string} error */
export const causeOf = error =>
  error.split(BETWEEN_WORDS).map((word, index, all) => (PARTICULAR.test(word) && !BEFORE_A_CODE.test(all[index - 2] ?? '') ? '…' : word)).join('')

/** The errors as one text, with an ellipsis for each word in which they differ. @param {string[]} errors */
function mergedError(errors) {
  const [first, ...others] = [...new Set(errors)].map(error => error.split(BETWEEN_WORDS))
  return first.map((word, index) => (others.every(other => other[index] === word) ? word : '…')).join('')
}

/** The largest group comes first. @param {{ error: string, count: number }[]} errors @returns {CauseGroup[]} */
export function groupCauses(errors) {
  const groups = [...Map.groupBy(errors, ({ error }) => causeOf(error))]
  return groups
    .map(([cause, members]) => ({ cause, text: mergedError(members.map(({ error }) => error)), count: totalCount(members) }))
    .sort((a, b) => b.count - a.count)
}

/** @param {{ count: number }[]} groups */
export const totalCount = groups => groups.reduce((sum, { count }) => sum + count, 0)
