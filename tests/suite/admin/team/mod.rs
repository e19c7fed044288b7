//! Several analysts at once.

mod audits;
mod drafts;
mod lists;
mod queue;

use crate::harness::*;

/// 李雷 and 韩梅梅.
fn two_editors<'s>(site: &Site, server: &'s Server) -> [Page<'s>; 2] {
    site.add_user(&["韩梅梅", "--editor"]);
    [
        Page::of_editor(site, server),
        Page::signed_in(server, "韩梅梅"),
    ]
}
