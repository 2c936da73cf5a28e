export default { performance: Reflect.get(globalThis, 'performance') }
