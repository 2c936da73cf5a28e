// Keeps the file tools off generated files, for every agent of this preset and its children.

import { basename } from 'node:path'

export const name = 'guard'
export const inject = ['tools']

export function apply(ctx, { files }) {
  // A guard sees each call before it runs. To deny the call, return the reason.
  ctx.tools.guard((call) => {
    if (call.name !== 'write' && call.name !== 'edit') return undefined
    // `call.path` is the same however the model spells it, even through a link.
    const file = basename(call.path ?? '')
    return files.includes(file) ? `${file} is generated; run the package manager instead` : undefined
  })
}
