// The base class of the services that qdsh supplies. Each context that uses one has an instance of its own.

export class BuiltInService {
  /** @param {import('../cordis/context.js').Context} ctx What the service registers is undone when this unloads. */
  constructor(ctx) {
    this.ctx = ctx
  }
}
