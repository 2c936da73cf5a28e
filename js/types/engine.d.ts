// The web's globals that QuickJS has of its own.

declare class DOMException extends Error {
  constructor(message?: string, name?: string)
  readonly code: number
}
