// Reviews each file, then puts every finding to three voters who do not see each other's answers.
//
//   qdsh workflow run examples/review.js --files 'src/**/*.rs'
//
// Two votes confirm or refute a finding. A voter that fails casts no vote, which can leave it undecided.

export const meta = { name: 'review', description: 'Review files, and vote on each finding' }

if (!args?.files) throw new Error("name the files to review, as in --files 'src/**/*.rs'")

const methods = [
  'Trace the code with a concrete input.',
  'Look for a caller or a guard that rules it out.',
  'Compare the code with its tests and documentation.',
]
const object = properties => ({ type: 'object', properties, required: Object.keys(properties) })
const findingSchema = object({ line: { type: 'integer', minimum: 1 }, claim: { type: 'string' } })

const review = file => agent(
  `Review this file for bugs. Change nothing. State each as a claim that someone else can check.
File: ${file}`,
  { label: file, phase: 'Review', schema: object({ findings: { type: 'array', items: findingSchema } }) },
)

async function judge(file, { line, claim }) {
  const votes = await parallel(methods.map((method, index) => () => agent(
    `Decide whether this reported bug is real. Change nothing. ${method}
Claim about line ${line}: ${claim}
File: ${file}`,
    { label: `${file}:${line} vote ${index + 1}`, phase: 'Vote', schema: object({ real: { type: 'boolean' } }) },
  )))
  const yes = votes.filter(vote => vote?.real === true).length
  const no = votes.filter(vote => vote?.real === false).length
  return { file, line, claim, yes, no }
}

const judged = await pipeline(
  args.files,
  review,
  (report, file) => report && parallel(report.findings.map(finding => () => judge(file, finding))),
)

const findings = judged.flatMap(list => list ?? [])
const isMajority = count => count > methods.length / 2

return {
  confirmed: findings.filter(({ yes }) => isMajority(yes)),
  refuted: findings.filter(({ no }) => isMajority(no)),
  undecided: findings.filter(({ yes, no }) => !isMajority(yes) && !isMajority(no)),
  failed: args.files.filter((_, index) => judged[index] === null),
}
