// Audits each file with an agent of its own, and returns the findings, worst first.
//
//   qdsh workflow run audit --files 'src/**/*.rs'
//
// Add --args '{"focus": "SQL injection"}' to look for something in particular.

export const meta = { name: 'audit', description: 'Audit files, one agent each' }

if (!args?.files) throw new Error("name the files to audit, as in --files 'src/**/*.rs'")

const focus = args.focus ?? 'bugs and security flaws'
const severities = ['high', 'medium', 'low']
const schema = {
  type: 'object',
  required: ['findings'],
  properties: {
    findings: {
      type: 'array',
      items: {
        type: 'object',
        required: ['line', 'severity', 'summary'],
        additionalProperties: false,
        properties: {
          line: { type: 'integer', minimum: 1 },
          severity: { type: 'string', enum: severities },
          summary: { type: 'string' },
        },
      },
    },
  },
}

// The file comes last, so that the provider can cache what all the prompts share.
const audit = file => agent(
  `Audit this file for ${focus}. Change nothing. Report only what the code shows; no findings is a fine answer.
File: ${file}`,
  { label: file, schema },
)

phase('Audit')
const reports = await pipeline(args.files, audit)

const failed = args.files.filter((_, index) => reports[index] === null)
const findings = args.files
  .flatMap((file, index) => reports[index]?.findings.map(finding => ({ file, ...finding })) ?? [])
  .sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity))
const counts = Object.fromEntries(
  severities.map(severity => [severity, findings.filter(finding => finding.severity === severity).length]),
)

return { audited: args.files.length - failed.length, counts, failed, findings }
