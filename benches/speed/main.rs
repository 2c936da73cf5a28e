//! Measures the binary against a fake model, and compares it with dsh if that is installed.
//!
//! `cargo bench --profile dist -- [CASE]...`. `DSH` names dsh's executable, if it is not `dsh` on the path; `RUNS`
//! is how many runs a median is taken of.

#[cfg(unix)]
mod growth;
#[cfg(unix)]
mod land;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod refusals;
#[cfg(unix)]
mod sessions;
#[cfg(unix)]
mod speed;
#[cfg(unix)]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;
#[cfg(unix)]
mod work;

#[cfg(unix)]
type Case = (&'static str, fn());

#[cfg(unix)]
fn main() {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [role, command @ ..] = &args[..]
        && role == measure::TIMER_ARG
    {
        return measure::run_timer(command);
    }
    let cases = [speed::CASES, growth::CASES, sessions::CASES, land::CASES, refusals::CASES].concat();
    let names: Vec<_> = cases.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = args.iter().find(|arg| !names.contains(&arg.as_str())) {
        eprintln!("there is no case `{unknown}`; the cases are: {}", names.join(", "));
        std::process::exit(2);
    }
    println!(
        "| Work | Program | Wall (s) | CPU (s) | Memory (MB) | Disk (MB) |\n| --- | --- | --: | --: | --: | --: |"
    );
    for (_, run) in cases.iter().filter(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name)) {
        run();
    }
}

#[cfg(not(unix))]
fn main() {
    eprintln!("the benchmark runs only on Linux and macOS");
    std::process::exit(2);
}
