//! The folders that the binary embeds. Cargo cannot see through `include_dir!`.

fn main() {
    for folder in ["js", "presets", "skills"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
