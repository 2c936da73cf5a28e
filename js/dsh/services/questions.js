// The `userQuestions` service.
import { request } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOrCurrent, codedError } from '../callers.js'

export default class UserQuestions extends BuiltInService {
  /** @param {{ questions: object[], agent?: unknown, signal?: AbortSignal }} asked */
  async ask({ questions, agent, signal }) {
    try {
      return await request('userQuestions.ask', [handleOrCurrent(agent, 'userQuestions.ask'), questions], signal)
    } catch (error) {
      throw signal?.aborted ? codedError('ASK_ABORTED', 'the question was withdrawn before it was answered') : error
    }
  }

  /** @param {{ ask(asked: object): unknown }} provider */
  registerProvider(provider) {
    return this.ctx.on('user-questions/request', asked => provider.ask(asked))
  }
}
