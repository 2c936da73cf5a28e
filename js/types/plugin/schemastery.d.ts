declare module '@deepseek-ai/schemastery' {
  type Infer<S> = S extends Schema<infer T> ? T : S

  /** `ReturnType<typeof Config>` is the type of the config that `apply` gets. */
  interface Schema<T = any> {
    /** Checks a value and fills in its defaults. */
    (value?: unknown): T
    required(required?: boolean): this
    default(value: T): this
    description(text: string): this
    role(role: string): this
    /** Bounds a number, or the length of a string or an array. */
    min(limit: number): this
    max(limit: number): this
    step(step: number): this
    pattern(pattern: RegExp): this
  }

  const Schema: {
    any(): Schema
    string(): Schema<string>
    number(): Schema<number>
    natural(): Schema<number>
    percent(): Schema<number>
    boolean(): Schema<boolean>
    date(): Schema<Date>
    regExp(flags?: string): Schema<RegExp>
    const<const T>(value: T): Schema<T>
    array<T>(item: Schema<T>): Schema<T[]>
    dict<T>(value: Schema<T>, key?: Schema<string>): Schema<Record<string, T>>
    tuple<const S extends readonly Schema[]>(items: S): Schema<{ -readonly [K in keyof S]: Infer<S[K]> }>
    object<S extends Record<string, Schema>>(fields: S): Schema<{ [K in keyof S]: Infer<S[K]> }> & { dict: S }
    union<const S>(choices: readonly S[]): Schema<Infer<S>>
    intersect(parts: readonly Schema[]): Schema
    transform<From, To>(source: Schema<From>, convert: (value: From) => To): Schema<To>
    lazy<T>(build: () => Schema<T>): Schema<T>
  }

  export default Schema
}
