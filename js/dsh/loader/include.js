// A plugin that starts the rows of a file. Plugin managers use it to start what they have just installed.
import native from 'qdsh:native'
import { INIT } from '../../cordis/plugin.js'
import { call } from '../../host/methods.js'
import { EntryTree } from './tree.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Row } from './row.js' */

export class Include extends EntryTree {
  /**
   * @param {Context} ctx
   * @param {{ path: string, initial?: object[], patches?: object[] }} config `initial` is written if the file is missing.
   */
  constructor(ctx, config) {
    const { fileURLToPath, pathToFileURL } = native.load('node:url')
    const url = native.load('node:path').isAbsolute(config.path) ? pathToFileURL(config.path) : new URL(config.path, ctx.baseUrl)
    super(ctx.extend({ baseUrl: new URL('.', url).href }))
    this.config = config
    /** @type {string} */
    this.filename = fileURLToPath(url)
  }

  async [INIT]() {
    const { existsSync, writeFileSync } = native.load('node:fs')
    if (this.config.initial && !existsSync(this.filename)) writeFileSync(this.filename, JSON.stringify(this.config.initial, null, 2))
    const { entry } = this.ctx.fiber
    this.ctx.effect(() => {
      entry?.subtrees.add(this)
      return () => entry?.subtrees.delete(this)
    })
    await this.refresh()
  }

  /** Reads the file again, and starts its rows in place of the present ones. */
  async refresh() {
    /** @type {Row[]} */
    const rows = call('loader.include', [this.filename, this.config.patches ?? []])
    await this.stop()
    for (const { id, name, config, disabled, inject, rows: group } of rows) await this.create({ id: id ?? undefined, name, config, disabled, inject, group })
  }

  async stop() {
    for (const id of Object.keys(this.store).reverse()) await this.remove(id)
  }
}
