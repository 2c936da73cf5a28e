//! What one run of a program costs, and the median of several.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{Text, World};

pub const TIMER_ARG: &str = "--timer";

/// Wall seconds, CPU seconds, the peak memory of its largest process in MB, and MB stored in `$DSH_HOME`.
pub type Cost = [f64; 4];

#[derive(Clone)]
pub struct Program {
    pub name: &'static str,
    path: PathBuf,
}

impl Program {
    pub fn qdsh() -> Self {
        Self { name: "qdsh", path: env!("CARGO_BIN_EXE_qdsh").into() }
    }

    pub fn dsh() -> Option<Self> {
        let path = std::env::var_os("DSH").map(PathBuf::from).or_else(|| which::which("dsh").ok())?;
        Some(Self { name: "dsh", path })
    }

    pub fn ripgrep() -> Option<Self> {
        Some(Self { name: "ripgrep", path: which::which("rg").ok()? })
    }

    /// Runs the program, and asserts that it succeeds with `expected` in its output.
    pub fn run(&self, world: &World, args: &[&str], expected: &str) -> Cost {
        let mut timer = world.command(std::env::current_exe().unwrap());
        let output = timer
            .env("DSH_TELEMETRY_DISABLED", "1")
            .arg(TIMER_ARG)
            .arg(&self.path)
            .args(args)
            .output()
            .unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{} failed: {stderr:.4000}", self.name);
        stdout.has(expected);
        let [wall, cpu, memory] = serde_json::from_str(stderr.lines().last().unwrap()).unwrap();
        [wall, cpu, memory, megabytes_in(&world.path("../dsh"))]
    }

    /// Prints a row with the median of each figure.
    pub fn report(&self, work: &str, once: impl Fn(&Self) -> Cost) {
        let runs = std::env::var("RUNS").map_or(3, |runs| runs.parse().expect("RUNS is a number"));
        let costs: Vec<_> = (0..runs).map(|_| once(self)).collect();
        let [wall, cpu, memory, disk] = std::array::from_fn(|figure| {
            let mut values: Vec<_> = costs.iter().map(|cost| cost[figure]).collect();
            values.sort_by(f64::total_cmp);
            values[runs / 2]
        });
        println!("| {work} | {} | {wall:.3} | {cpu:.3} | {memory:.0} | {disk:.1} |", self.name);
    }
}

fn megabytes_in(folder: &Path) -> f64 {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64 / 1e6
}

/// Runs as a small process of its own, since a child's peak memory starts at that of its parent.
pub fn run_timer(command: &[String]) {
    let began = Instant::now();
    let status = Command::new(&command[0]).args(&command[1..]).stdin(Stdio::null()).status().unwrap();
    let wall = began.elapsed().as_secs_f64();
    // SAFETY: `rusage` is plain numbers, and `getrusage` only writes to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    let cpu: f64 = [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
        .sum();
    let unit = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    eprintln!("\n{:?}", [wall, cpu, usage.ru_maxrss as f64 / f64::from(unit)]);
    std::process::exit(status.code().unwrap_or(1));
}
