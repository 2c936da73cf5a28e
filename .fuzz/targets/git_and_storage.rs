#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    qdsh::fuzz::git_and_storage(bytes);
});
