//! Splits a response body into HTTP chunks at seeded offsets, since a network may split it anywhere.
//!
//! The client's HTTP library delivers each chunk separately, even when all arrive in one write, so no pause is needed.
//! The offsets depend only on the body and on `QDSH_TEST_SEED`, which is 0 by default.

use std::io::Write;
use std::sync::LazyLock;

/// Ends a chunked body.
pub(super) const END: &[u8] = b"0\r\n\r\n";

const RANDOM_SPLITS: usize = 6;

static SEED: LazyLock<u64> = LazyLock::new(|| {
    std::env::var("QDSH_TEST_SEED").map_or(0, |seed| seed.parse().expect("QDSH_TEST_SEED is a whole number"))
});

/// The body in chunked transfer encoding, without [`END`].
pub(super) fn encode(body: &[u8]) -> Vec<u8> {
    // The benchmarks share this module, and the splits are no part of what they measure.
    let chunks = if env!("CARGO_CRATE_NAME") == "speed" { vec![body] } else { split(body, *SEED) };
    let mut encoded = Vec::new();
    for chunk in chunks {
        write!(encoded, "{:x}\r\n", chunk.len()).unwrap();
        encoded.extend_from_slice(chunk);
        encoded.extend_from_slice(b"\r\n");
    }
    encoded
}

/// No chunk is empty, because an empty one would end the body.
fn split(body: &[u8], seed: u64) -> Vec<&[u8]> {
    let mut rng = fastrand::Rng::with_seed(seed.rotate_left(32) ^ body.len() as u64);
    let mut offsets = vec![0, body.len()];
    offsets.extend((0..RANDOM_SPLITS).map(|_| rng.usize(..=body.len())));
    // Random offsets seldom fall inside a character or between the two line ends of an event, so add one of each.
    let mut find = |is_wanted: &dyn Fn(usize) -> bool| {
        let start = rng.usize(..=body.len());
        (start..body.len()).chain(0..start).find(|at| is_wanted(*at))
    };
    if !body.is_ascii() {
        offsets.extend(find(&|at| matches!(body[at], 0x80..=0xBF)));
    }
    offsets.extend(find(&|at| body[..=at].ends_with(b"\n\n")));
    offsets.sort_unstable();
    offsets.dedup();
    offsets.windows(2).map(|pair| &body[pair[0]..pair[1]]).collect()
}

#[test]
fn splits_follow_the_seed_and_fall_inside_a_character_and_an_event_ending() {
    let body = "data: {\"content\":\"技能\"}\n\ndata: [DONE]\n\n".as_bytes();
    for seed in 0..50 {
        let chunks = split(body, seed);
        assert_eq!(chunks.concat(), body);
        assert_eq!(chunks, split(body, seed));
        assert_ne!(chunks, split(body, seed + 1));
        assert!(chunks.iter().all(|chunk| !chunk.is_empty()));
        assert!(chunks.iter().any(|chunk| str::from_utf8(chunk).is_err()));
        assert!(chunks.windows(2).any(|pair| pair[0].ends_with(b"\n") && pair[1].starts_with(b"\n")));
    }
}
