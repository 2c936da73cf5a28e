// The list of routes that `qdsh web` shows.
import { endpoints } from './remote.js'
import { routes } from './routes.js'

export async function list() {
  const registered = [...routes].map(({ match, kind = match, path, plugin }) => ({ kind, path, plugin }))
  const remote = [...(await endpoints())].map(([name, { plugin }]) => ({ kind: 'remote', path: `/api/${name}`, plugin }))
  const distinct = new Map([...registered, ...remote].map(route => [JSON.stringify(route), route]))
  return [...distinct.values()].sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
}
