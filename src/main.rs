//! The `qdsh` command.

fn main() -> std::process::ExitCode {
    qdsh::main()
}
