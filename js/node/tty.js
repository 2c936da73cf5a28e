// Plugins never own the terminal.
export default { isatty: () => false }
