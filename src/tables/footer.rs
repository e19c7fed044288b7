//! Recognises the footer rows under a table, such as totals and signatures.

use super::cells::label;
use super::is_blank;
use crate::text::fold;

const MAX_BYTES: usize = 200;
const TOTALS: [&str; 8] = [
    "合计",
    "总计",
    "小计",
    "汇总",
    "共计",
    "total",
    "subtotal",
    "grandtotal",
];
const SIGNATURES: [&str; 15] = [
    "制表",
    "制表人",
    "制表日期",
    "制表时间",
    "填表人",
    "填表日期",
    "审核",
    "审核人",
    "导出人",
    "导出时间",
    "导出日期",
    "打印时间",
    "数据来源",
    "preparedby",
    "exportedby",
];

pub fn is_footer(cells: &[&str]) -> bool {
    let mut filled = cells.iter().filter(|cell| !is_blank(cell));
    let Some(first) = filled.next().filter(|first| first.len() <= MAX_BYTES) else {
        return false;
    };
    // Excel's subtotals name their group first.
    let is_subtotal = first.ends_with(" 汇总");
    let first = fold(first).replace(char::is_whitespace, "");
    let (word, value) = first.split_once(':').unwrap_or((&first, ""));
    if first.contains(':') && SIGNATURES.contains(&word) {
        return filled.all(|cell| label(cell).is_err());
    }
    let is_total = is_subtotal || TOTALS.contains(&word);
    let says_the_count =
        (is_total && is_count(value)) || word.strip_prefix('共').is_some_and(is_count);
    // In a list of one column, 合计 alone is a keyword.
    (says_the_count || (is_total && value.is_empty() && cells.len() > 1))
        && filled.all(|cell| is_count(cell))
}

/// Such as `1,200`, `35%` and `12条`.
fn is_count(cell: &str) -> bool {
    let number = cell
        .trim()
        .trim_end_matches(['条', '行', '个', '项', '%', '记', '录']);
    number.starts_with(|c: char| c.is_ascii_digit())
        && number
            .chars()
            .all(|c| c.is_ascii_digit() || ",. ".contains(c))
}
