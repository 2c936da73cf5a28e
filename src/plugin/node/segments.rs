//! Unicode's boundaries of graphemes, words and sentences, for `Intl.Segmenter`.

use rquickjs::Object;
use rquickjs::function::Func;
use unicode_segmentation::UnicodeSegmentation;

use super::convert::Text;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("segmentLengths", Func::from(segment_lengths))
}

/// In UTF-16 units, as JavaScript counts.
fn segment_lengths(Text(text): Text, granularity: String) -> Vec<usize> {
    let length = |segment: &str| segment.encode_utf16().count();
    match granularity.as_str() {
        "word" => text.split_word_bounds().map(length).collect(),
        "sentence" => text.split_sentence_bounds().map(length).collect(),
        _ => text.graphemes(true).map(length).collect(),
    }
}
