//! Many edits that land on one branch: the time that they take, and the most disk that their worktrees hold.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::Case;
use crate::measure::{Cost, Program};
use crate::support::*;

pub const CASES: &[Case] = &[("land", land)];

const WIDTH: usize = 16;
/// A child reads, edits and answers.
const REQUESTS_PER_EDIT: usize = 3;
const SCRIPT: &str = "
    const answers = await pipeline(args, file => agent(file, { writes: [file] }))
    return `${answers.filter(Boolean).length} good`";

struct Landing {
    edits: usize,
    files: usize,
    latency_ms: u64,
}

fn land() {
    for (edits, files, latency_ms) in [(160, 2500, 3000), (160, 25_000, 3000), (1600, 2500, 0)] {
        Landing { edits, files, latency_ms }.report();
    }
}

fn path_of(file: usize) -> String {
    format!("src/{}/{file}.js", file / 50)
}

impl Landing {
    /// Its disk figure is the peak of the worktrees, and not what the run stores.
    fn report(&self) {
        let Self { edits, files, latency_ms } = *self;
        let floor = (edits.div_ceil(WIDTH) * REQUESTS_PER_EDIT) as u64 * latency_ms / 1000;
        let world = self.repository();
        let checkout = megabytes_on_disk(&world.path("src"));
        let work = format!(
            "{edits} edits land on {files} files ({checkout:.1} MB), {floor} s of model time, peak of worktrees"
        );
        Program::qdsh().report(&work, |program| self.run(program, &world));
    }

    fn repository(&self) -> World {
        let (world, latency_ms) = (World::new(), self.latency_ms);
        for file in 0..self.files {
            let lines = format!("compute({file}) // a line of source\n").repeat(40);
            world.file(&path_of(file), format!("import 'old'\n{lines}"));
        }
        git(&world, "init -q");
        git(&world, "add --all");
        git(&world, "-c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit -qm Start");
        world.model.only_count();
        world.model.answers(move |request| {
            let file = request.prompt();
            [read(file), edit(file, "'old'", "'new'"), done()][request.step()].clone().delay_ms(latency_ms)
        });
        world
    }

    fn run(&self, program: &Program, world: &World) -> Cost {
        let files: Vec<_> = (0..self.edits).map(|n| path_of(n * self.files / self.edits)).collect();
        let (script, files) = (world.file("../land.js", SCRIPT), serde_json::to_string(&files).unwrap());
        let flags = format!("--run-id land --branch land --concurrency {WIDTH} --max-agents {}", self.edits);
        let mut args =
            vec!["workflow", "run", script.to_str().unwrap(), "--check", "sleep 1", "--args", &files];
        args.extend(flags.split(' '));
        let worktrees = world.path("../dsh/qdsh/runs/land/worktrees");
        let ([wall, cpu, memory, _], peak) =
            with_peak_disk(&worktrees, || program.run(world, &args, &format!("{} good", self.edits)));
        assert_eq!(git(world, "rev-list --count HEAD..land").trim(), self.edits.to_string());
        assert!(peak > 0.0, "no worktree was seen in {}", worktrees.display());
        git(world, "branch -D land");
        world.run(&["workflow", "remove", "land"]).ok();
        [wall, cpu, memory, peak]
    }
}

fn git(world: &World, args: &str) -> String {
    let output = world.command("git").args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Samples the size of `folder` while `work` runs.
fn with_peak_disk(folder: &Path, work: impl FnOnce() -> Cost + Send) -> (Cost, f64) {
    thread::scope(|scope| {
        let (worker, mut peak, mut next) = (scope.spawn(work), 0.0_f64, Instant::now());
        while !worker.is_finished() {
            let began = Instant::now();
            if began >= next {
                peak = peak.max(megabytes_on_disk(folder));
                // A walk competes with the run, so it gets a tenth of the time at most.
                next = began + began.elapsed() * 10;
            }
            thread::sleep(Duration::from_millis(100));
        }
        (worker.join().unwrap(), peak)
    })
}

/// Counts whole blocks, since a checkout is mostly small files. Files may vanish during the walk.
fn megabytes_on_disk(folder: &Path) -> f64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let blocks = entries.filter_map(|entry| Some(entry.path().symlink_metadata().ok()?.blocks()));
    blocks.sum::<u64>() as f64 * 512.0 / 1e6
}
