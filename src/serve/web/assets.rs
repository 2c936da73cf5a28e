//! The files of the page, from inside the binary. They hold nothing private.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

static APP: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js/ui/app");
/// The views that it shares with `workflow show --html`.
static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js/ui/page");

fn find(folder: &str, name: &str) -> Option<Response> {
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    let file = match folder {
        "app" => APP.get_file(name)?,
        "page" => PAGE.get_file(name)?,
        _ => return None,
    };
    Some(([(header::CONTENT_TYPE, kind)], file.contents()).into_response())
}

pub(super) async fn index() -> Result<Response, StatusCode> {
    find("app", "index.html").ok_or(StatusCode::NOT_FOUND)
}

pub(super) async fn file(Path((folder, name)): Path<(String, String)>) -> Result<Response, StatusCode> {
    find(&folder, &name).ok_or(StatusCode::NOT_FOUND)
}
