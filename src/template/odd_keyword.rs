//! Lints for keywords that are matched literally although their author probably meant something else.

use crate::diagnostics::{Message, messages};

/// Other languages and Chinese typing quote with these.
const FALSE_QUOTES: [(char, char); 6] = [
    ('\'', '\''),
    ('‘', '’'),
    ('＇', '＇'),
    ('`', '`'),
    ('「', '」'),
    ('『', '』'),
];
const BRACKETS: [(char, char); 3] = [('[', ']'), ('【', '】'), ('{', '}')];
const SEPARATORS: [char; 4] = ['|', '｜', ';', '；'];
const MAX_QUALIFIER_CHARS: usize = 4;
const BULLETS: [&str; 7] = ["- ", "* ", "+ ", "•", "·", "●", "－"];

pub fn within_false_quotes(text: &str) -> Option<&str> {
    FALSE_QUOTES
        .iter()
        .find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close))
}

/// A suggested replacement for an argument of `contains` or the like, if it looks like a mistake.
pub fn odd_argument(text: &str, is_quoted: bool) -> Option<Message> {
    if text.to_ascii_lowercase().starts_with("{list.") {
        return Some(messages::write_instead(text.trim_matches(['{', '}'])));
    }
    // A quoted argument is taken as deliberate, unless a `|` suggests that it was meant as a regex.
    if is_quoted && !text.contains('|') {
        return None;
    }
    let keywords =
        keywords_meant(text).or_else(|| words_between_slashes(text).filter(|_| !is_quoted))?;
    Some(messages::write_instead(keywords.join(", ")))
}

/// A suggested replacement for a list's line, if it looks like a mistake.
pub fn odd_line(line: &str) -> Option<Message> {
    let has_hash_inside = line.trim_end_matches('#').contains(['#', '＃']) && !is_code(line);
    if has_hash_inside || [" #", "@#", " //"].iter().any(|mark| line.contains(mark)) {
        return Some(messages::comment_on_own_line());
    }
    if let Some(keyword) = after_bullet_or_number(line) {
        return Some(messages::write_instead(keyword));
    }
    if let Some(term) = before_definition(line).or_else(|| before_remark(line))
        && !has_several_keywords(term)
    {
        return Some(messages::write_instead(term));
    }
    if has_several_keywords(line) {
        return Some(messages::keyword_on_own_line());
    }
    if line.starts_with(['"', '“']) {
        return Some(messages::leave_quotes_out());
    }
    match keywords_meant(line)?.as_slice() {
        [keyword] => Some(messages::write_instead(*keyword)),
        _ => Some(messages::keyword_on_own_line()),
    }
}

fn has_several_keywords(line: &str) -> bool {
    let is_in_a_number = |at: usize| {
        let digits_after = line[at + 1..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        line[..at].ends_with(|c: char| c.is_ascii_digit()) && digits_after == 3
    };
    line.contains(['、', '，', '\t'])
        || line.contains(SEPARATORS)
        || line.match_indices(',').any(|(at, _)| !is_in_a_number(at))
}

/// The words of `盘点/损耗`, but not those of `A/B` or of a unit such as `元/吨`.
pub fn words_between_slashes(text: &str) -> Option<Vec<&str>> {
    let words: Vec<_> = text.split(['/', '／']).map(str::trim).collect();
    let are_words = words
        .iter()
        .all(|word| is_chinese(word) && word.chars().count() > 1);
    (words.len() > 1 && are_words).then_some(words)
}

/// The term of `盘点：清点库存`. A time or a ratio, as in `上午10:30`, has none.
fn before_definition(line: &str) -> Option<&str> {
    let (term, definition) = line.split_once(['：', ':'])?;
    let is_digit = |c: char| c.is_ascii_digit();
    let is_between_digits = term.ends_with(is_digit) && definition.starts_with(is_digit);
    let is_term = is_chinese(line) && term.contains(char::is_alphabetic) && !is_between_digits;
    is_term.then(|| before_remark(term).unwrap_or(term.trim_end()))
}

/// The term of `坪效（元/㎡）`, which people ask about without its unit. A short qualifier, as in `GMV(含税)`, is part
/// of the term.
fn before_remark(line: &str) -> Option<&str> {
    let (term, remark) = line.strip_suffix(['）', ')'])?.split_once(['（', '('])?;
    let term = term.trim_end();
    let is_term =
        is_chinese(line) && term.ends_with(char::is_alphanumeric) && !remark.contains(['）', ')']);
    let is_unit = remark.contains(['/', '／', '%', '％'])
        || remark.ends_with('元')
        || remark.chars().count() == 1;
    (is_term && (is_unit || remark.chars().count() > MAX_QUALIFIER_CHARS)).then_some(term)
}

/// The keywords that this text was probably meant as. `None` if that is the text itself.
fn keywords_meant(text: &str) -> Option<Vec<&str>> {
    let mut parts: Vec<_> = text.split(SEPARATORS).collect();
    // Spaces belong in an English phrase, but between Chinese words they separate keywords.
    let chinese_words = text.split_whitespace().filter(|word| is_chinese(word));
    if chinese_words.count() > 1 && !text.split_whitespace().any(is_a_name_in_letters) {
        parts = parts.into_iter().flat_map(str::split_whitespace).collect();
        parts.retain(|word| !["or", "或", "或者", "/"].contains(word));
    }
    let mut keywords: Vec<_> = parts.into_iter().map(bare).collect();
    keywords.retain(|keyword| !keyword.is_empty());
    (!keywords.is_empty() && keywords != [text]).then_some(keywords)
}

/// Strips the quotes, array brackets and wildcards from around a keyword.
fn bare(keyword: &str) -> &str {
    let mut keyword = keyword.trim();
    for (open, close) in BRACKETS {
        // `[a, b]` has already been split at its comma, leaving one bracket on each part. `销售额[万元]` keeps both.
        if let Some(rest) = keyword.strip_prefix(open) {
            let inside = rest.strip_suffix(close).unwrap_or(rest);
            if !inside.contains(close) {
                keyword = inside;
            }
        } else if !keyword.contains(open) {
            keyword = keyword.strip_suffix(close).unwrap_or(keyword);
        }
    }
    keyword = within_false_quotes(keyword).unwrap_or(keyword);
    if let Some(inside) = keyword
        .strip_prefix('%')
        .and_then(|rest| rest.strip_suffix('%'))
    {
        keyword = inside;
    }
    keyword
        .trim_start_matches(".*")
        .trim_end_matches(".*")
        .trim_matches(['*', '"'])
}

/// The rest of a line that starts as `- `, `1. `, `①` or `（1）` does.
fn after_bullet_or_number(line: &str) -> Option<&str> {
    if let Some(rest) = BULLETS.iter().find_map(|bullet| line.strip_prefix(bullet)) {
        return Some(rest.trim_start());
    }
    if let Some(rest) = line.strip_prefix(is_enclosed_number) {
        let rest = rest.trim_start_matches(['.', '．', '、']).trim_start();
        return Some(rest).filter(|rest| !rest.is_empty());
    }
    let from_number = line.trim_start_matches(['(', '（']);
    let after_number = from_number.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = after_number.strip_prefix(['.', '．', '、', ')', '）'])?;
    let is_numbered =
        after_number != from_number && !rest.starts_with(|c: char| c.is_ascii_digit());
    Some(rest.trim_start()).filter(|rest| is_numbered && !rest.is_empty())
}

/// Such as `①`, `⑴`, `⒈`, `❶` and `㈠`.
fn is_enclosed_number(c: char) -> bool {
    matches!(c, '①'..='⒛' | '❶'..='➓' | '㈠'..='㈩')
}

/// Whether the `#` is part of a term, as in `C#开发` and `3#仓库`, and doesn't start a comment.
fn is_code(line: &str) -> bool {
    let before = line.split(['#', '＃']).next().unwrap_or_default();
    before.len() == 1 || before.ends_with(|c: char| c.is_ascii_digit())
}

/// Whether this is a Latin name, such as `GMV` in `日均 GMV 口径`. People put spaces around those within one keyword.
fn is_a_name_in_letters(word: &str) -> bool {
    word != "or" && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_chinese(word: &str) -> bool {
    word.contains(|c| ('\u{3400}'..='\u{9fff}').contains(&c))
}
