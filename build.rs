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

/// Text that is copied from a PDF has radicals in place of the characters that they look like, and
/// NFKC leaves these ones alone. The pairs are Unicode's `Equivalent_Unified_Ideograph` property.
const RADICALS: &str = "
    ⺁厂 ⺂乛 ⺃乚 ⺄乙 ⺅亻 ⺆冂 ⺇𠘨 ⺈刀 ⺉刂 ⺊卜 ⺋㔾 ⺌小 ⺍小 ⺎兀 ⺏尣 ⺐尢 ⺑𡯂 ⺒巳
    ⺓幺 ⺔彑 ⺕彐 ⺖忄 ⺗心 ⺘扌 ⺙攵 ⺛旡 ⺜日 ⺝月 ⺞歺 ⺟母 ⺠民 ⺡氵 ⺢氺 ⺣灬 ⺤爫 ⺥爫
    ⺦丬 ⺧牛 ⺨犭 ⺩王 ⺪𤴔 ⺫目 ⺬示 ⺭礻 ⺮𥫗 ⺯糹 ⺰纟 ⺱罓 ⺲罒 ⺳㓁 ⺴冗 ⺵𦉫 ⺶羊 ⺷𦍌
    ⺸𦍋 ⺹耂 ⺺肀 ⺻聿 ⺼肉 ⺽𦥑 ⺾艹 ⺿艹 ⻀艹 ⻁虎 ⻂衤 ⻃覀 ⻄西 ⻅见 ⻆角 ⻇𧢲 ⻈讠 ⻉贝
    ⻊𧾷 ⻋车 ⻌辶 ⻍辶 ⻎辶 ⻏邑 ⻐钅 ⻑長 ⻒镸 ⻓长 ⻔门 ⻕𨸏 ⻖阝 ⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风
    ⻜飞 ⻝食 ⻞𩙿 ⻟飠 ⻠饣 ⻡𩠐 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯
    ⻮齿 ⻯竜 ⻰龙 ⻱龜 ⻲亀 ⻳龟
";

fn main() -> Result<(), Box<dyn Error>> {
    // The shipped rules and the page are built into the binary, so a new file among them must cause a rebuild.
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=workbench/src");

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
    match c {
        // Characters that take no room: soft hyphens, joiners, direction marks, variation selectors.
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{feff}' => return String::new(),
        '‘' | '’' | 'ʼ' => return "'".to_owned(),
        '\u{2e80}'..='\u{2eff}' => {
            let mut pairs = RADICALS.split_whitespace();
            if let Some(ideograph) = pairs.find_map(|pair| pair.strip_prefix(c)) {
                return ideograph.to_owned();
            }
        }
        _ => {}
    }
    let plain: String = std::iter::once(c).nfkc().collect();
    let lower = plain.to_lowercase();
    if c < FIRST_CHINESE {
        return lower;
    }
    simplifier.convert(&lower)
}
