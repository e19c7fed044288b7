//! Replicas that share a real PostgreSQL, and no disk.

mod connecting;
mod files;
mod kubernetes;
mod moving;
mod one_site;
mod outages;

use serde_json::Value;

use crate::harness::*;

struct Replica {
    server: Server,
    site: Site,
}

impl Replica {
    fn start(url: &str) -> Self {
        Self::of(Site::with_marks().on_postgres(url))
    }

    fn of(site: Site) -> Self {
        Self {
            server: site.serve(&[]),
            site,
        }
    }

    fn restart(self) -> Self {
        drop(self.server);
        Self::of(self.site)
    }

    fn revision(&self) -> Value {
        self.server.status()["revision"].take()
    }

    #[track_caller]
    fn wait_for_revision_of(&self, other: &Self) {
        wait_until("they serve one revision", || {
            self.revision() == other.revision()
        });
    }

    /// With the session that `page` has on another replica.
    fn page_of(&self, page: &Page) -> Page<'_> {
        let mut own = Page::open(&self.server);
        own.headers.clone_from(&page.headers);
        own
    }

    #[track_caller]
    fn wait_for_store(&self) {
        wait_until("the alert clears", || {
            self.server.alert("state_dir").is_none()
        });
    }
}

#[track_caller]
fn wait_for_count(page: &Page, count: usize) {
    wait_until(&format!("the report has {count} questions"), || {
        page.send("report", None).json()["total"]["questions"] == count
    });
}

/// Whether a new conversation that starts on one carries on at the other. 人效 must be marked as Knowledge.
fn share_history(one: &Replica, other: &Replica) -> bool {
    let session = fastrand::u64(..).to_string();
    one.server.route(&turn(&session, "人效"));
    other.server.route(&turn(&session, "那上海呢")) == "Knowledge"
}

fn teach(page: &Page) {
    page.publish(&marks(&[("人效", "Knowledge")]), "live");
}
