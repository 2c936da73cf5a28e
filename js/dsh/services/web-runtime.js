// The `webRuntime` service. The page is served on loopback only, so there is no other address to show or to trust.

export default class WebRuntime {
  /** @type {string[]} */
  lanAddresses = []
  /** @type {string[]} */
  trustedHosts = []
}
