// Fixes what a compiler or linter reports, with an agent for each file, until it is clean or stops improving.
//
//   qdsh workflow run fix --args '{"command": "npx tsc --noEmit --pretty false"}' \
//     --branch fix-types --setup 'npm ci --cache "$TMPDIR/npm"' --check 'npm test'
//
// args.command  Prints the problems: as `file:line:col: message`, or as tsc, rustc or ESLint does.
// args.check    A command that must pass for each file, whose path is added as the last argument.
// args.rounds   The most rounds of fixes; 5 by default.
// args.files    If it is set, as by --files or --since, problems in other files are left alone.
//
// The run's --check must pass before the first fix, so it cannot be args.command. Without --branch the files change
// in place. With it, whatever args.command writes lands too, unless git ignores it.

export const meta = { name: 'fix', description: "Fix a compiler's or linter's errors, file by file, until none is left" }

if (!args?.command) throw new Error(`name the command that reports the problems, as in --args '{"command": "cargo check"}'`)

const maxRounds = args.rounds ?? 5
if (!Number.isInteger(maxRounds) || maxRounds < 1) throw new Error('args.rounds must be a whole number, 1 or more')

const MAX_REPORT_CHARS = 20_000
// oxlint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*[mK]/g
// A path with spaces needs an extension, to tell it from a sentence with a time in it.
const LOCATED = /^((?:[a-zA-Z]:[\\/])?[^\s:][^:]*?\.\w+|[\p{L}./][^\s:]*?)(?::\d+(?::\d+)?(?::| - )|\(\d+,\d+\):)/u
const ABSOLUTE = /^(?:[a-zA-Z]:)?\//
const ARROW = /^\s*--> (.+?):\d+:\d+/
const STYLISH = /^\s+\d+:\d+\s+(?:error|warning)\s/
const EXCERPT = /^(?:\s|\d+\s+[|+~-]|\.\.\.|note:|help:)|:\d+: note: /

/** Each problem in `output`, as its file and the lines that describe it. */
function parse(output) {
  const problems = []
  let heading = ''
  let open = null
  const begin = (file, ...lines) => problems.push(open = { file: file.replaceAll('\\', '/').replace(/^\.\//, ''), lines })
  for (const line of output.replace(COLOUR, '').split(/\r?\n/)) {
    if (!line.trim()) open = null
    else if (STYLISH.test(line)) begin(heading, `${heading}:${line.trim()}`)
    else if (!open && ARROW.test(line)) begin(ARROW.exec(line)[1], heading, line)
    else if (open && EXCERPT.test(line)) open.lines.push(line)
    else if (LOCATED.test(line)) begin(LOCATED.exec(line)[1], line)
    else [heading, open] = [line.trim(), null]
  }
  return problems
}

const chosen = args.files && new Set(args.files)
let workspace

/** A pattern for the workspace's path. On Windows it may be written with either slash, and in any letter case. */
async function findWorkspace(isWindows) {
  const result = await agent({ run: isWindows ? ['cmd', '/d', '/c', 'cd'] : ['pwd', '-P'] }, { writes: [] })
  if (result?.exitCode !== 0) return undefined
  const names = result.stdout.trimEnd().split(/[\\/]/).map(name => name.replace(/[$()*+.?[\]^{|}]/g, '\\$&'))
  return new RegExp([...names, ''].join('[\\\\/]'), isWindows ? 'gi' : 'g')
}

/** @param {string} text Without the workspace's path, its prompt is the same in every clone. */
const relative = text => (workspace ? text.replace(workspace, '') : text)

/** Runs the command. Problems in files outside the workspace are left out, since no agent may change those. */
async function survey() {
  const result = await agent({ run: args.command })
  if (result === null) throw new Error('args.command could not run')
  if (result.timedOut) throw new Error('args.command ran out of time; start again with a higher --check-timeout')
  const output = `${result.stdout}\n\n${result.stderr}`
  const found = parse(output)
  const absolute = found.find(({ file }) => ABSOLUTE.test(file))
  if (absolute) workspace ??= await findWorkspace(!absolute.file.startsWith('/'))
  const problems = found
    .map(({ file, lines }) => ({ file: relative(file), lines: lines.map(relative) }))
    .filter(({ file }) => file && !ABSOLUTE.test(file) && !file.split('/').includes('..'))
  if (problems.length === 0 && result.exitCode !== 0) {
    throw new Error(`args.command failed, and named no line of a file in the workspace:\n${output.trim().slice(-2000)}`)
  }
  return problems.filter(({ file }) => !chosen || chosen.has(file))
}

/** `path` as one word of both bash and PowerShell, which joins quoted parts only after a bare start. */
function quote(path) {
  const special = /["$`\\“”„]+/g
  if (!special.test(path)) return `"${path}"`
  const [start, rest] = /^[\w/]/.test(path) ? [path[0], path.slice(1)] : ['./', path]
  return `${start}"${rest.replace(special, `"'$&'"`)}"`
}

function checkOf(file) {
  if (!args.check) return undefined
  const path = file.replace(/^-/, './-')
  return Array.isArray(args.check) ? [...args.check, path] : `${args.check} ${quote(path)}`
}

const byFile = problems => [...Map.groupBy(problems, problem => problem.file)]

const fix = ([file, problems]) => agent(
  `Fix the cause of each problem below, and do not silence it. Other agents are fixing the other files.
Answer with a sentence or two for the commit message.
File: ${file}

${problems.flatMap(problem => problem.lines).join('\n').slice(0, MAX_REPORT_CHARS)}`,
  { label: `Fix ${file}`, writes: [file], check: checkOf(file) },
)

phase('Survey')
let problems = chosen?.size === 0 ? [] : await survey()
const counts = [problems.length]
for (let round = 1; problems.length > 0 && round <= maxRounds; round++) {
  phase(`Round ${round}`)
  await pipeline(byFile(problems), fix)
  problems = await survey()
  counts.push(problems.length)
  if (counts[round] >= counts[round - 1]) break
}

const left = Object.fromEntries(byFile(problems).map(([file, found]) => [file, found.length]))
return { clean: problems.length === 0, problems: counts, left }
