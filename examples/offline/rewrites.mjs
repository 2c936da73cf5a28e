// Each rewrite is a pattern for one line. A risky one is usually right, and only running the code can tell.

/** @type {{ files: RegExp, pattern: RegExp, to: string, summary: string, risky?: boolean }[]} */
const REWRITES = [
  { files: /\.sh$/, pattern: /`([^`\\]*)`/g, to: '$$($1)', summary: 'Use $(...) for backticks.' },
  { files: /\.sh$/, pattern: /\begrep\b/g, to: 'grep -E', summary: 'Use grep -E for egrep.' },
  // Wrong where the value is meant to be split into words.
  { files: /\.sh$/, pattern: /^([^"'#]* )(\$\w+)(?=[ ;]|$)/, to: '$1"$2"', summary: 'Quote variables.', risky: true },
  // Wrong where the variable is assigned again.
  { files: /\.[cm]?[jt]s$/, pattern: /^(\s*)var (?=\w+ =)/, to: '$1const ', summary: 'Use const for var.', risky: true },
  { files: /\.[cm]?[jt]s$/, pattern: /^(\s*)var /, to: '$1let ', summary: 'Use let for var.' },
]

/**
 * @param {string} file
 * @param {{ line: number, text: string }[]} lines
 * @param {{ only?: number[], cautious: boolean }} options `only` lists the lines that may change.
 */
export function rewrite(file, lines, { only, cautious }) {
  const rewrites = REWRITES.filter(({ files, risky }) => files.test(file) && !(risky && cautious))
  const summaries = new Set()
  const rewritten = lines.map(({ line, text }) => {
    if (only && !only.includes(line)) return text
    return rewrites.reduce((before, { pattern, to, summary }) => {
      const after = before.replace(pattern, to)
      if (after !== before) summaries.add(summary)
      return after
    }, text)
  })
  return { text: rewritten.join('\n'), summary: [...summaries].join(' ') || 'No rule applies.' }
}
