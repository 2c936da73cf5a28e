// A session's goal, plan mode, token count, compaction and images.
declare module '@deepseek-ai/cordis' {
  import type { Agent as Subject } from '@deepseek-ai/dsh-agent'

  interface Context {
    goals: import('@deepseek-ai/dsh-goal').Goals
    attachments: import('@deepseek-ai/dsh-attachment').Attachments
    planMode: { get(agent: Subject): { active: boolean }; set(agent: Subject, active: boolean): 'committed' | 'noop' }
    tokenMeter: {
      measure(session: Subject['session']): { totalTokens: number; surfaceTokens: number; nodes: { seq: number; tokens: number }[] }
      estimateMessage(message: import('@deepseek-ai/dsh-llm').NewMessage): number
    }
    compaction: {
      /** The agent must be idle. Returns `null` if there is nothing to compact. */
      compactNow(agent: Subject, signal?: import('@deepseek-ai/dsh-llm').Signal): Promise<{ shadowedSeqs: number[]; shadowedTokenCount: number } | null>
    }
  }

  interface Events {
    'goal/changed'(event: { agent: Subject; change: import('@deepseek-ai/dsh-goal').GoalChanged }): void
  }
}

declare module '@deepseek-ai/dsh-goal' {
  import type { Agent } from '@deepseek-ai/dsh-agent'

  /** A change is refused unless this is the goal's current revision. */
  export type GoalRef = { id: string; revision: number }
  export type GoalChanged = { operation: string; ref: GoalRef; goal?: Goal }

  export interface Goal extends GoalRef {
    objective: string
    phase: 'active' | 'paused' | 'blocked' | 'complete'
    blockedReason?: { code: string; message: string }
    maxGoalRounds: number
    roundsStarted: number
    /** Whether rounds start by themselves. */
    activation: 'armed' | 'disarmed'
  }

  export interface Goals {
    get(agent: Agent): Goal | undefined
    create(agent: Agent, terms: { objective: string; maxGoalRounds?: number }): Goal
    edit(agent: Agent, ref: GoalRef, terms: { objective?: string; maxGoalRounds?: number }): Goal
    pause(agent: Agent, ref: GoalRef): Goal
    resume(agent: Agent, ref: GoalRef): Goal
    complete(agent: Agent, ref: GoalRef): Goal
    block(agent: Agent, ref: GoalRef, reason: { code: string; message: string }): Goal
    clear(agent: Agent, ref: GoalRef): GoalRef
    disarm(agent: Agent): Goal | undefined
  }
}

declare module '@deepseek-ai/dsh-attachment' {
  export type NewImage = { data: Uint8Array; mediaType: string; name?: string }
  /** It goes in a block as `{ type: 'image', attachment }`. */
  export type ImageRef = { attachmentId: string; mediaType: string; bytes: number; width: number; height: number; name?: string }

  export interface Attachments {
    imageLimits: { maxImageBytes: number; maxImageDimension: number; maxImagesPerMessage: number; mediaTypes: string[] }
    validateImage(image: NewImage): Promise<void>
    saveImage(image: NewImage): Promise<ImageRef>
    saveImages(images: NewImage[]): Promise<ImageRef[]>
    readImage(ref: ImageRef): Promise<{ ref: ImageRef; data: Uint8Array }>
  }
}
