//! Runs against a provider that answers some requests with a 429.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::Case;
use crate::measure::Program;
use crate::support::*;

pub const CASES: &[Case] = &[("random-429", random), ("limited", limited)];

const CHILDREN: usize = 320;
const LATENCY: Duration = Duration::from_millis(500);

fn random() {
    report("16 wide, 1 request in 20 refused", 16, |request, _| {
        fastrand::Rng::with_seed(request.index as u64).u8(..20) == 0
    });
}

fn limited() {
    report("64 wide, 16 served at once", 64, |_, serving| serving >= 16);
}

/// `refuses` gets the request and the number in service. Both cases can be served 16 at once, which takes 10 s.
fn report(work: &str, width: usize, refuses: fn(&Request, usize) -> bool) {
    Program::qdsh().report(&format!("{CHILDREN} children, {work}, 10 s of model time"), |program| {
        let (world, serving) = (World::new(), AtomicUsize::new(0));
        world.model.only_count();
        world.model.answers(move |request| {
            let admit = |count| (!refuses(request, count)).then_some(count + 1);
            if serving.fetch_update(SeqCst, SeqCst, admit).is_err() {
                return status(429, "slow down");
            }
            std::thread::sleep(LATENCY);
            serving.fetch_sub(1, SeqCst);
            done()
        });
        let script = format!(
            "const answers = await pipeline([...Array({CHILDREN}).keys()], n => agent(String(n)))
            return `${{answers.filter(Boolean).length}} good`"
        );
        world.file("flow.js", script);
        let args = ["workflow", "run", "flow.js", "--concurrency", &width.to_string()];
        program.run(&world, &args, &format!("{CHILDREN} good"))
    });
}
