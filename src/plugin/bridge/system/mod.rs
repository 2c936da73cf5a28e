//! The services that reach files and processes. Their other ends are in `js/dsh/system` and `js/dsh/services`.

mod bytes;
mod collected;
mod directory;
mod file_events;
mod fs;
mod plugin_fs;
mod plugin_shell;
mod sandbox;
mod shell;
mod subprocess;

use super::Methods;

pub(super) fn define(methods: &mut Methods) {
    collected::define(methods);
    directory::define(methods);
    file_events::define(methods);
    fs::define(methods);
    plugin_fs::define(methods);
    plugin_shell::define(methods);
    sandbox::define(methods);
    shell::define(methods);
    subprocess::define(methods);
}
