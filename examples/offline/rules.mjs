// Each rule is a pattern for one line. It knows nothing of the code around it, so expect false alarms.

/** @type {[severity: string, pattern: RegExp, summary: string][]} */
const RULES = [
  ['high', /-----BEGIN [A-Z ]*PRIVATE KEY-----/, 'A private key is in the source'],
  ['high', /(password|secret|token|api_?key)["']?\s*[:=]\s*["'][\w+/=-]{12,}["']/i, 'This looks like a hard-coded credential'],
  ['high', /["'`](select|insert|update|delete)\s[^"'`]*\b(from|into|set)\b.*(\$\{|["']\s*\+)/i, 'SQL is built from strings'],
  ['medium', /(?<![.\w])eval\(/, 'eval runs text as code'],
  ['medium', /\bshell\s*[:=]\s*true\b/i, 'A command goes through a shell'],
  ['medium', /\bverify\s*=\s*False\b|rejectUnauthorized:\s*false|accept_invalid_certs\(true/, 'Certificates are not checked'],
  ['medium', /\.innerHTML\s*\+?=[^=]/, 'Text is inserted as HTML'],
  ['medium', /\bunsafe\s*\{/, 'The compiler does not check this unsafe block'],
  ['low', /\bcatch\s*(\([^)]*\))?\s*\{\s*\}|\bexcept\s*:/, 'Every error is swallowed'],
  ['low', /\.unwrap\(\)/, 'unwrap panics on failure'],
  ['low', /\b(TODO|FIXME)\b/, 'Work is marked as unfinished'],
]

/** @param {{ line: number, text: string }[]} lines */
export const findings = lines =>
  lines.flatMap(({ line, text }) =>
    RULES.filter(([, pattern]) => pattern.test(text)).map(([severity, , summary]) => ({ line, severity, summary })),
  )
