//! The files of the page, from inside the binary. They hold nothing private.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

static APP: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js/ui/app");
/// The views that it shares with `workflow show --html`.
static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js/ui/page");

/// Each folder, with the path at which it is served.
pub(super) static FOLDERS: [(&str, &Dir<'static>); 2] = [("/app", &APP), ("/page", &PAGE)];

fn find(folder: &'static Dir<'static>, name: &str) -> Option<Response> {
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    let file = folder.get_file(name)?;
    Some(([(header::CONTENT_TYPE, kind)], file.contents()).into_response())
}

pub(super) async fn index() -> Result<Response, StatusCode> {
    find(&APP, "index.html").ok_or(StatusCode::NOT_FOUND)
}

pub(super) async fn file(
    folder: &'static Dir<'static>,
    Path(name): Path<String>,
) -> Result<Response, StatusCode> {
    find(folder, &name).ok_or(StatusCode::NOT_FOUND)
}
