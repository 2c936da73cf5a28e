// The package `undici`. This takes the place of an installed copy, whose HTTP parser needs WebAssembly.
import { File, FormData } from '../globals/blob.js'
import { checkDispatcher, defaults, fetch } from '../globals/fetch.js'
import { Headers } from '../globals/headers.js'
import { Request, Response } from '../globals/messages.js'
import { CloseEvent, ErrorEvent, MessageEvent, WebSocket } from '../globals/websocket.js'
import { Agent, Client, Pool, buildConnector } from './internal/undici/agent.js'
import { Dispatcher } from './internal/undici/dispatcher.js'
import { errors } from './internal/undici/errors.js'
import { EnvHttpProxyAgent, ProxyAgent } from './internal/undici/proxy.js'
import { request } from './internal/undici/request.js'

const builtIn = new Dispatcher()
const getGlobalDispatcher = () => defaults.dispatcher ?? builtIn

export default {
  Agent, Client, Dispatcher, EnvHttpProxyAgent, Pool, ProxyAgent, buildConnector, errors, getGlobalDispatcher,
  CloseEvent, ErrorEvent, File, FormData, Headers, MessageEvent, Request, Response, WebSocket, fetch,
  /** @param {unknown} url @param {any} [options] */
  request: (url, options) => request(url, { ...options, dispatcher: options?.dispatcher ?? getGlobalDispatcher() }),
  /** @param {unknown} dispatcher */
  setGlobalDispatcher: dispatcher => void (defaults.dispatcher = checkDispatcher(dispatcher)),
}
