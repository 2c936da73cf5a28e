// Reviews the diff of each changed file, then has a second agent try to refute each finding.
//
//   qdsh workflow run review --since origin/main --fail-on high
//
// args.since  The commit to compare with; --since sets it. Without it, and for a new file, the whole file is reviewed.
//
// `findings` holds those that were not refuted, worst first. If the second agent fails, the finding stays.

export const meta = { name: 'review', description: 'Review a diff, and try to refute each finding' }

if (!args?.files) throw new Error('name the changes to review, as in --since main, or --since HEAD for uncommitted ones')

const severities = ['high', 'medium', 'low']
const findingsSchema = {
  type: 'object',
  required: ['findings'],
  properties: {
    findings: {
      type: 'array',
      items: {
        type: 'object',
        required: ['line', 'severity', 'summary'],
        properties: {
          line: { type: 'integer', minimum: 1 },
          severity: { type: 'string', enum: severities },
          summary: { type: 'string' },
        },
      },
    },
  },
}
const verdictSchema = { type: 'object', required: ['real'], properties: { reason: { type: 'string' }, real: { type: 'boolean' } } }

const GIT_DIFF = ['git', '--literal-pathspecs', 'diff', '--no-color', '--no-ext-diff', '--no-textconv', '--unified=3']

const diffOf = file => agent({ run: [...GIT_DIFF, '--end-of-options', args.since, '--', file] }, { label: `Diff ${file}`, writes: [] })

/** What the agents are shown of a file. The diff's header is left out, since it differs between clones. */
function subjectOf(file, diff) {
  if (diff === null) throw new Error(`git diff could not run for ${file}`)
  if (diff && diff.exitCode !== 0) throw new Error(`git diff failed for ${file}: ${diff.stderr.trim()}`)
  const start = diff && !diff.truncated ? diff.stdout.search(/^@@ /m) : -1
  const scope = start < 0
    ? 'The whole file is under review.'
    : `Only this change is under review. Read the file for context; lines are counted as it is now.\n\n${diff.stdout.slice(start)}`
  return `${scope}\nFile: ${file}`
}

// The file comes last, so that the provider can cache what all the prompts share.
const review = ({ file, subject }) => agent(
  `Review this code for bugs. State each as a claim that someone else can check; no findings is a fine answer.
${subject}`,
  { label: file, phase: 'Review', schema: findingsSchema, writes: [] },
)

async function judge({ file, subject }, { line, severity, summary }) {
  const verdict = await agent(
    `Try to refute a reported bug. Trace the code with a concrete input, and look for a caller or a guard that rules it out.
It is real unless the code shows otherwise.
${subject}
Claim about line ${line}: ${summary}`,
    { label: `Refute ${file}:${line}`, phase: 'Refute', schema: verdictSchema, writes: [] },
  )
  const [yes, no] = [true, false].map(real => Number(verdict?.real === real))
  return { file, line, severity, summary, claim: summary, reason: verdict?.reason, yes, no }
}

// Every diff is read first, so that a wrong commit stops the run before anything is paid for.
if (args.since) phase('Diff')
const diffs = args.since ? await pipeline(args.files, diffOf) : []
const changes = args.files.map((file, index) => ({ file, subject: subjectOf(file, diffs[index]) }))

const judged = await pipeline(
  changes,
  review,
  (report, change) => report && Promise.all(report.findings.map(finding => judge(change, finding))),
)

const all = judged.flatMap(list => list ?? []).sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity))

return {
  findings: all.filter(({ no }) => !no).map(({ file, line, severity, summary }) => ({ file, line, severity, summary })),
  confirmed: all.filter(({ yes }) => yes),
  refuted: all.filter(({ no }) => no),
  undecided: all.filter(({ yes, no }) => !yes && !no),
  failed: args.files.filter((_, index) => judged[index] === null),
}
