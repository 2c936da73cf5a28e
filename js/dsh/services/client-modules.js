// The `clientModules` service. No browser half is loaded, so the graph is empty and never changes.

export default class ClientModules {
  graph() {
    return { rev: '0', entries: [] }
  }

  clientPath() {
    return undefined
  }

  rebuilt() {
    return undefined
  }

  onRebuilt() {
    return () => {}
  }

  onGraphChanged() {
    return () => {}
  }
}
