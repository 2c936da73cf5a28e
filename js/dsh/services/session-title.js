// The `sessionTitle` service. A title that a plugin gives is also the one that qdsh's lists show.
import { report } from '../../host/errors.js'
import { call } from '../../host/methods.js'
import { SessionTitleInvalidError, collectSessionTitleMessages, normalizeSessionTitle } from '../../packages/dsh-session-title.js'
import { BuiltInService } from '../built-in-service.js'
import { Session } from '../session.js'
import { PluginSession } from '../stored/plugin-session.js'
import { titleOf } from '../stored/titles.js'

/** @typedef {{ id: string, automatic: string, generate(request: object): Promise<{ title: string, messageSeqs: number[], model?: object }> }} Provider */

const MAX_TITLE_BYTES = 200

/** @type {{ provider: Provider, stop: AbortController } | undefined} */
let registered
/** @type {WeakMap<Session, AbortController>} A newer title, or a newer request for one, cancels these. */
const generating = new WeakMap()

/** @type {(session: Session, text: string, messageSeqs: number[], source: object) => void} */
function record(session, text, messageSeqs, source) {
  const title = normalizeSessionTitle(text, MAX_TITLE_BYTES)
  if (!title) throw new SessionTitleInvalidError('a title needs at least one visible character')
  session.append('session/title', { title, messageSeqs, source })
  // The title is kept beside the log, which must exist first.
  if (!(session instanceof PluginSession)) Session.flush(session)
  call('stored.rename', [session.id, title])
}

export default class SessionTitle extends BuiltInService {
  /** @param {Session} session */
  get(session) {
    return titleOf(session.id, session.events)
  }

  /** @type {(session: Session, title: string) => unknown} */
  rename(session, title) {
    generating.get(session)?.abort()
    record(session, title, [], { kind: 'user' })
    return this.get(session)
  }

  /** @type {(session: Session, signal?: AbortSignal) => Promise<unknown>} Asks the registered provider, if there is one. */
  async refresh(session, given) {
    const messages = collectSessionTitleMessages(session.events)
    if (!registered || messages.length === 0) return this.get(session)
    const [{ provider, stop }, work] = [registered, new AbortController()]
    generating.get(session)?.abort()
    generating.set(session, work)
    const signal = AbortSignal.any([work.signal, stop.signal, ...(given ? [given] : [])])
    const route = session.requestContext() ?? this.ctx.get('agents').get(session.id)?.options
    try {
      const { title, messageSeqs, model } = await provider.generate({ session, messages, route, signal })
      if (!signal.aborted && this.ctx.get('sessions').get(session.id)) record(session, title, [...messageSeqs], { kind: 'provider', provider: provider.id, model })
    } catch (error) {
      if (!signal.aborted) throw error
    }
    given?.throwIfAborted()
    return this.get(session)
  }

  /** @param {Provider} provider It titles top-level sessions after their first prompt, or after each. */
  register(provider) {
    if (registered) throw new Error(`the title provider "${registered.provider.id}" is already registered`)
    return this.ctx.effect(() => {
      const stop = new AbortController()
      registered = { provider, stop }
      const stopListening = this.ctx.on('session/event', (session, { type, data }) => {
        if (type !== 'user/message' || data.source?.kind !== 'user' || session.header.origin === 'subagent') return
        const isDue = provider.automatic === 'all-prompts' || collectSessionTitleMessages(session.events).length === 1
        if (!isDue || this.get(session)?.source.kind === 'user') return
        this.refresh(session).catch(error => report(error, `the title provider "${provider.id}" failed`))
      })
      return [stopListening, () => (stop.abort(), (registered = undefined))]
    })
  }
}
