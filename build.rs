//! Tells Cargo what it cannot see: the folders that `include_dir!` embeds, and what the linker must do on each system.

use std::env;
use std::path::Path;

/// The main thread runs JavaScript and deep futures. Unix gives it this much, and Windows as little as 1 MB.
const STACK_BYTES: usize = 8 << 20;
const LINK_ORDER: &str = "link/start.ld";

fn main() {
    for path in ["js", "presets", "skills", LINK_ORDER] {
        println!("cargo::rerun-if-changed={path}");
    }
    let variable = |name| env::var(name).unwrap_or_default();
    // Cargo names a custom profile only in this path: PROFILE/build/PACKAGE/out.
    let is_dist =
        Path::new(&variable("OUT_DIR")).ancestors().nth(3).is_some_and(|folder| folder.ends_with("dist"));
    let argument = match (&*variable("CARGO_CFG_TARGET_OS"), &*variable("CARGO_CFG_TARGET_ENV")) {
        ("windows", "msvc") => format!("/STACK:{STACK_BYTES}"),
        ("windows", _) => format!("-Wl,--stack,{STACK_BYTES}"),
        // Only for packages, since a user's own linker, such as mold, may not read such a script.
        ("linux", _) if is_dist => format!("-T{}/{LINK_ORDER}", variable("CARGO_MANIFEST_DIR")),
        _ => return,
    };
    println!("cargo::rustc-link-arg-bins={argument}");
}
