//! Cue words that hint at a question's type, and the heuristics that use them.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::text::{fold, trim_end_punctuation};

/// Words such as 原因, which point away from 问数据. `training/tokens.py` reads them too.
const CUE_WORDS: &str = include_str!("../../models/cue-words.txt");
/// Words that make a phrase more than a term: question words, particles, periods and requests.
const ASKING_WORDS: &str = "的 了 吗 呢 吧 啥 哪 谁 几 咋 怎 何 么 每 各 按 最 是 多少 多久 能否 有没 \
    可以 今 昨 去年 本月 上月 个月 本周 上周 季度 排名 排行 前三 前五 前十 倒数 \
    趋势 走势 同比 环比 分布 对比 统计 列出";
/// These verbs signal a request only at the start. Elsewhere they are part of a word, as in 申请 or 检查.
const OPENING_VERBS: [char; 4] = ['请', '帮', '查', '看'];
const ENGLISH_ASKING_WORDS: &str = "what why how who which when where is are do does did can show \
    list define explain top by per last this today yesterday";

/// A longer name is a sentence that someone saved as a value, and isn't searched.
const MAX_NAME_BYTES: usize = 200;
const MAX_TERM_CHARACTERS: usize = 10;
const MAX_TERM_WORDS: usize = 3;
const MAX_TERM_BYTES: usize = 40;

static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(CUE_WORDS));
static ASKING: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(ASKING_WORDS));

fn searcher(words: &str) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(words.split_whitespace())
        .expect("a few words fit in an automaton")
}

/// Whether a column's name contains a cue word and something more, as 退货原因 does. A name of cue words alone,
/// such as 原因 or 计算公式, is far more likely meant literally.
pub fn is_misleading_name(name: &str) -> bool {
    if name.len() > MAX_NAME_BYTES {
        return false;
    }
    let name = fold(name.trim());
    let cue_bytes: usize = CUES.find_iter(&name).map(|cue| cue.len()).sum();
    // Allow one extra byte, for a plural's ending or a space between two cues.
    cue_bytes > 0 && name.len() > cue_bytes + 1
}

/// Whether folded text only names something, as 人效 does, and asks nothing about it.
pub fn is_bare_term(folded: &str) -> bool {
    let text = trim_end_punctuation(folded);
    if text.len() > MAX_TERM_BYTES || CUES.is_match(text) {
        return false;
    }
    if has_number(text) || text.contains([',', '。', ';', '?', '!']) {
        return false;
    }
    if text.is_ascii() {
        let is_asking = |word: &str| ENGLISH_ASKING_WORDS.split(' ').any(|asking| asking == word);
        return text.split(' ').count() <= MAX_TERM_WORDS
            && !text.split([' ', '\'']).any(is_asking);
    }
    text.chars().count() <= MAX_TERM_CHARACTERS
        && !text.contains(' ')
        && !text.starts_with(OPENING_VERBS)
        && !ASKING.is_match(text)
}

/// Whether the text has a number. A digit before a letter doesn't count: it is part of a name, as in 3C or B2B.
fn has_number(text: &str) -> bool {
    let mut after_digits = text.split(|c: char| c.is_ascii_digit()).skip(1);
    text.ends_with(|c: char| c.is_ascii_digit())
        || after_digits.any(|rest| rest.starts_with(|c: char| !c.is_ascii_alphabetic()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_misleads_only_if_it_holds_a_cue_and_more() {
        for name in ["退货原因", "退貨原因", "评估日期", "Return Reason"] {
            assert!(is_misleading_name(name), "{name}");
        }
        for name in ["原因", "计算公式", "影响因素", "Reasons", "销售额", ""] {
            assert!(!is_misleading_name(name), "{name}");
        }
    }

    #[test]
    fn a_term_is_bare_until_something_is_asked_about_it() {
        for text in [
            "人效",
            "导购提成比例?",
            "gmv",
            "roi达成率",
            "gross margin",
            "申请单量",
            "3c品类",
            "p&l",
            "销售额(含税)",
        ] {
            assert!(is_bare_term(text), "{text}");
        }
        for text in [
            "每个月的销售额",
            "2024年人效",
            "门店销售额前十",
            "人效口径",
            "华东 人效",
            "top stores",
            "what's churn",
            "sales 2024",
            "查人效",
        ] {
            assert!(!is_bare_term(text), "{text}");
        }
    }
}
