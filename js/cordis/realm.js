// A realm is a registry of services. Realms nest, and a lookup finds the innermost provider.

/** @typedef {{ name: string, value: any, fiber: import('./fiber.js').Fiber }} ServiceEntry */

export class Realm {
  /** @type {Map<string, ServiceEntry>} */
  services = new Map()

  /**
   * @param {Realm} [parent]
   * @param {string[]} [isolated] Only these services are stored here, and they hide the parents'. If unset, all are stored here.
   */
  constructor(parent, isolated) {
    this.parent = parent
    this.isolated = isolated
  }

  /**
   * @param {string} name
   * @returns {Realm}
   */
  homeOf(name) {
    return this.parent && this.isolated?.includes(name) === false ? this.parent.homeOf(name) : this
  }

  /**
   * @param {string} name
   * @returns {ServiceEntry | undefined}
   */
  find(name) {
    return this.services.get(name) ?? (this.isolated?.includes(name) ? undefined : this.parent?.find(name))
  }
}
