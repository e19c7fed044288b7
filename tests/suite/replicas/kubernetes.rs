//! The settings and the rules of `deploy/kubernetes`, run as processes.

use serde_json::json;

use super::*;

/// Only its paths and its ports differ from a pod's.
fn pod(postgres: &Postgres) -> Site {
    let mut site = Site::empty();
    site.copy_in("deploy/kubernetes/rules", "etc/intentgate/rules");
    site.copy_in("rules", "usr/share/intentgate/rules");
    site.write("etc/intentgate/store/url", postgres.url());
    let settings =
        std::fs::read_to_string(in_repository("deploy/kubernetes/settings.env")).unwrap();
    let root = site.path("").display().to_string();
    for line in settings
        .lines()
        .filter(|line| line.starts_with("INTENTGATE_"))
    {
        let (name, value) = line.split_once('=').unwrap();
        let items = value.split(',').map(|item| match item.strip_prefix('/') {
            Some(path) => format!("{root}{path}"),
            None => item.replace(":8700", ":0").replace(":8701", ":0"),
        });
        site = site.env(name, &items.collect::<Vec<_>>().join(","));
    }
    site
}

#[test]
fn with_them_the_whole_workbench_works_and_a_broken_config_map_stops_no_pod() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let one = Replica::of(pod(&postgres));
    let broken = pod(&postgres);
    broken.write("etc/intentgate/rules/10-site.rule", "@endif");
    let two = Replica::of(broken);
    assert_eq!(two.server.ask("员工手册"), "Knowledge");

    let guest = Page::open(&two.server);
    let page = guest.with_session(&guest.post(
        "first-editor",
        &json!({"key": one.server.setup_key, "name": "李雷", "password": PASSWORD}),
    ));
    one.server.send_traffic();
    wait_for_count(&page, 61);
    let route = json!({"routes": [{"words": ["库存"], "subject": null, "type": "Knowledge"}]});
    let change = page.publish(&route, "held");
    assert_eq!(one.page_of(&page).act(change, "approve")["verdict"], "live");
    assert_eq!(
        page.post("audits", &json!({"size": 20}))["score"]["size"],
        20
    );
    assert_eq!(two.server.ask("库存1"), "Knowledge");
}

#[test]
fn each_rule_file_is_in_the_config_map() {
    let kustomization =
        std::fs::read_to_string(in_repository("deploy/kubernetes/kustomization.yaml")).unwrap();
    for file in std::fs::read_dir(in_repository("deploy/kubernetes/rules")).unwrap() {
        assert_has(
            &kustomization,
            &[&format!(
                "- rules/{}\n",
                file.unwrap().file_name().display()
            )],
        );
    }
}

#[test]
fn eval_names_a_temporary_folder_that_it_can_not_write() {
    let site = Site::with_marks().env("TMPDIR", "/nonexistent");
    site.write("a.csv", "query,expected\n人效,DataQuery\n");
    assert_has(
        &site.failure(&["eval", "a.csv"]),
        &["/nonexistent", "TMPDIR"],
    );
}
