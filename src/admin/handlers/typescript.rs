//! Generates the types that the page's code is checked against.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::{
    audits, changes, decisions, draft_archive, drafts, files, history, marks, queue, sessions,
    status, trail, uploads,
};
use crate::analysis::{BlindAudit, Explanation, Usage};
use crate::teacher::{Labelling, LlmLabels};

const FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/workbench/src/core/replies.d.ts"
);
const HEADING: &str = "// The admin listener's replies. `INSTA_UPDATE=always cargo test` generates this from its structs.\n";

/// The TypeScript declaration of each visited type and its dependencies, by name.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = Config::new().with_large_int("number");
        if T::output_path().is_some()
            && self.0.insert(T::ident(&config), T::decl(&config)).is_none()
        {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_pages_types_are_those_of_the_replies() {
    let mut all = Declarations::default();
    all.visit::<history::Changes>();
    all.visit::<history::ChangeDetail>();
    all.visit::<changes::Outcome>();
    all.visit::<decisions::Recent>();
    all.visit::<decisions::Found>();
    all.visit::<drafts::Preview>();
    all.visit::<files::Sources>();
    all.visit::<files::Listing>();
    all.visit::<files::FileText>();
    all.visit::<marks::Marks>();
    all.visit::<queue::Queue>();
    all.visit::<uploads::OwnUpload>();
    all.visit::<audits::Audits>();
    all.visit::<sessions::Session>();
    all.visit::<sessions::SignedIn>();
    all.visit::<status::Status>();
    all.visit::<trail::Trail>();
    all.visit::<decisions::Outcomes>();
    all.visit::<draft_archive::LoadedDraft>();
    all.visit::<files::Terms>();
    all.visit::<marks::SecondLook>();
    all.visit::<Labelling>();
    all.visit::<LlmLabels>();
    all.visit::<BlindAudit>();
    all.visit::<Explanation>();
    all.visit::<Usage>();

    let mut text = HEADING.to_owned();
    for declaration in all.0.values() {
        // The fields' comments are in the Rust source.
        let code = declaration
            .lines()
            .filter(|line| !line.trim_start().starts_with(['/', '*']));
        text.extend(["\nexport ", &String::from_iter(code), "\n"]);
    }
    if std::env::var("INSTA_UPDATE").as_deref() == Ok("always") {
        std::fs::write(FILE, &text).unwrap();
    }
    assert_eq!(std::fs::read_to_string(FILE).unwrap(), text);
}
