//! Tells Cargo what it cannot see: the folders that `include_dir!` embeds, and the stack that Windows must reserve.

/// The main thread runs JavaScript and deep futures. Unix gives it this much, and Windows as little as 1 MB.
const STACK_BYTES: usize = 8 << 20;

fn main() {
    for folder in ["js", "presets", "skills"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let target = |part| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    match (target("OS").as_str(), target("ENV").as_str()) {
        ("windows", "msvc") => println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}"),
        ("windows", _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}"),
        _ => {}
    }
}
