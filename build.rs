//! Works out what every character folds to, so that no table is built while a user waits.
//! `src/text/fold.rs` reads the result.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;

use ferrous_opencc::OpenCC;
use ferrous_opencc::config::BuiltinConfig;
use unicode_normalization::UnicodeNormalization;

/// Past Unicode's first four planes there are no letters and no Chinese characters.
const CHARACTERS: u32 = 4 << 16;
const FIRST_CHINESE: char = '\u{2e80}';

fn main() -> Result<(), Box<dyn Error>> {
    // The shipped rules are built into the binary, so a new file among them must cause a rebuild.
    println!("cargo::rerun-if-changed=rules");

    let simplifier = OpenCC::from_config(BuiltinConfig::T2s)?;
    let mut changes = vec![0_u64; CHARACTERS as usize / 64];
    let mut folded_forms = String::new();
    let mut count = 0;
    for c in (0x80..CHARACTERS).filter_map(char::from_u32) {
        let folded = fold_fully(c, &simplifier);
        if folded != c.to_string() {
            changes[c as usize / 64] |= 1 << (c as usize % 64);
            writeln!(folded_forms, "({c:?}, {folded:?}),")?;
            count += 1;
        }
    }
    let words = changes.len();
    let code = format!(
        "static CHANGES: [u64; {words}] = {changes:?};\n\
         static FOLDED_FORMS: [(char, &str); {count}] = [\n{folded_forms}];\n"
    );
    let out_dir = std::env::var("OUT_DIR")?;
    std::fs::write(Path::new(&out_dir).join("fold_table.rs"), code)?;
    Ok(())
}

/// Folds until nothing changes, since one step's result can be another's input (`℃` is `°C`).
fn fold_fully(c: char, simplifier: &OpenCC) -> String {
    const MAX_ROUNDS: usize = 8;
    let mut text = c.to_string();
    for _ in 0..MAX_ROUNDS {
        let next: String = text.chars().map(|c| fold_once(c, simplifier)).collect();
        if next == text {
            break;
        }
        text = next;
    }
    text
}

fn fold_once(c: char, simplifier: &OpenCC) -> String {
    let plain: String = std::iter::once(c).nfkc().collect();
    let lower = plain.to_lowercase();
    if c < FIRST_CHINESE {
        return lower;
    }
    simplifier.convert(&lower)
}
