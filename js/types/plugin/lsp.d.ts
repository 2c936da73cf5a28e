// Language servers. Lines and characters start at 0, and characters are UTF-16 code units.
declare module '@deepseek-ai/cordis' {
  interface Context {
    lsp: import('@deepseek-ai/dsh-lsp').LspService
  }
}

declare module '@deepseek-ai/dsh-lsp' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Awaitable } from '@deepseek-ai/dsh-agent'
  import { HarnessError, type Signal } from '@deepseek-ai/dsh-llm'

  export class LspError extends HarnessError {}
  export function LspProviderId(id: string): string

  export type LspOperation = 'goToDefinition' | 'findReferences' | 'goToImplementation' | 'hover'
  export type LspPosition = { line: number; character: number }
  export type LspRange = { start: LspPosition; end: LspPosition }
  export type LspLocation = { uri: string; range: LspRange }
  export type LspHover = { contents: string; range?: LspRange }
  export type LspQueryRequest = { operation: LspOperation; filePath: string; position: LspPosition; workspaceRoot: string }
  export type LspProviderQuery = LspQueryRequest & { languageId: string }
  /** `note` says why a result may be empty or incomplete. */
  export type LspQueryResult =
    | { kind: 'locations'; locations: LspLocation[]; resolvedWorkspaceUri: string; note?: string }
    | { kind: 'hover'; hover: LspHover | null; note?: string }

  export interface LspProvider {
    id: string
    extensionToLanguage: Record<string, string>
    query(query: LspProviderQuery, signal?: Signal): Awaitable<LspQueryResult>
  }

  export interface LspService {
    registerProvider(provider: LspProvider): Dispose
    query(query: LspQueryRequest, signal?: Signal): Promise<LspQueryResult>
  }
}
