//! The routes of plugins, from a browser.

use crate::support::*;

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_route_is_listed_and_its_page_runs_no_script_beside_the_token() {
    let world = World::new();
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./panel.mjs }]");
    world.file(
        "../dsh/panel.mjs",
        "export const inject = ['webServer']
        const send = (type, body) => (req, res) => res.writeHead(200, { 'content-type': type }).end(body)
        export function apply({ webServer }) {
          webServer.register({ kind: 'exact', path: '/panel', handler: send('text/html', '<p>A panel</p><script src=/panel.js></script>') })
          webServer.register({ kind: 'exact', path: '/panel.js', handler: send('text/javascript', 'alert(localStorage.token)') })
        }",
    );
    play(&world, "plugins", "panel");
}
