// Makes one change across many files, with an agent for each file.
//
//   qdsh workflow run migrate --files 'src/**/*.js' --branch migrate --check 'npm test' \
//     --args '{"change": "replace moment with date-fns", "check": "npx eslint"}'
//
// args.change  What to do. By default, replace whatever is deprecated.
// args.check   A command that must pass for each file, whose path is added as the last argument.
//
// Without --branch the files change in place, and the edits of an agent that fails are undone.

export const meta = { name: 'migrate', description: 'Make one change across many files, and check each' }

if (!args?.files) throw new Error("name the files to migrate, as in --files 'src/**/*.js'")

const change = args.change ?? 'replace deprecated syntax and APIs with their current equivalents'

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

// The file comes last, so that the provider can cache what all the prompts share.
const migrate = file => agent(
  `Migrate this file: ${change}. Keep its behaviour. Leave it alone if nothing applies.
Answer with a sentence or two for the commit message.
File: ${file}`,
  { label: `Migrate ${file}`, writes: [file], check: checkOf(file) },
)

phase('Migrate')
const answers = await pipeline(args.files, migrate)

const failed = args.files.filter((_, index) => answers[index] === null)
return { done: args.files.length - failed.length, failed }
