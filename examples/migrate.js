// Migrates each file in place, then has a second agent check it. A file is checked as soon as it is edited.
//
//   qdsh workflow run examples/migrate.js --files 'src/**/*.js'
//
// Add --args '{"change": "replace moment with date-fns"}' to say what to change. Commit your work first.

export const meta = { name: 'migrate', description: 'Change each file, then check the change' }

if (!args?.files) throw new Error("name the files to migrate, as in --files 'src/**/*.js'")

const change = args.change ?? 'replace deprecated syntax and APIs with their current equivalents'
const object = properties => ({ type: 'object', properties, required: Object.keys(properties) })

const migrate = file => agent(
  `Migrate this file: ${change}. Keep its behaviour, and edit no other file. Leave it alone if nothing applies.
File: ${file}`,
  { label: file, phase: 'Migrate', schema: object({ changed: { type: 'boolean' }, summary: { type: 'string' } }) },
)

async function check(edit, file) {
  if (edit === null) return { file, status: 'failed', note: 'The file may be partly edited.' }
  if (!edit.changed) return { file, status: 'unchanged', note: edit.summary }

  const verdict = await agent(
    `Check that this migration is complete and keeps behaviour: ${change}. Change nothing.
Its author says: ${edit.summary}
File: ${file}`,
    { label: file, phase: 'Check', schema: object({ correct: { type: 'boolean' }, reason: { type: 'string' } }) },
  )
  if (verdict === null) return { file, status: 'unchecked', note: edit.summary }
  return { file, status: verdict.correct ? 'migrated' : 'rejected', note: verdict.reason }
}

return pipeline(args.files, migrate, check)
