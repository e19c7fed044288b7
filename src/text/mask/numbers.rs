//! Distinguishes phone, identity and bank card numbers from amounts, dates and order numbers.
//!
//! A number is judged by its digits, by how they are grouped, and by the words right beside it.

use std::ops::{Range, RangeInclusive};

const DIGITS: RangeInclusive<usize> = 7..=24;
/// Between two groups of one number, as in `) ` or ` - `.
const MAX_SEPARATOR_BYTES: usize = 3;

/// After one of these, any long number is personal, even if it is mistyped or has no area code.
const PERSONAL_CUES: &str = "电话 电话号 电话号码 電話 手机号 手机号码 手機號 座机 座机号 固话 传真 联系方式 \
    身份证 身份证号 身份证号码 身份證 证件号 卡号 卡號 银行卡 账号 帐号 帳號 tel phone mobile fax card";
const ORDER_CUES: &str = "单号 單號 单编号 单据号 流水号 合同号 合同编号 商品编号 发票号 发票号码 批号 批次号 序列号 条码 \
    单号码 order invoice sku";
/// Prefixes of order numbers, directly before the digits or before a dash.
const ORDER_PREFIXES: &str = "SO PO WO DD HT NO SN SF JD ORD INV SKU";
const AMOUNT_CUES: &str = "超过 大于 小于 高于 低于 多于 少于 达到 不足 金额 销售额 营业额 成交额 总额 收入 营收 利润 成本 预算 \
    over above under below than > < ≥ ≤ ¥ ￥ $";
/// Weaker cues, which indicate an amount only before a round number.
const ROUND_AMOUNT_CUES: &str = "额 在 到 至 破 达 目标 约 between and to ~";
/// How far back the cue of a list of numbers is looked for.
const MAX_LIST_BYTES: usize = 400;
/// A longer unit must come before its prefix.
const UNITS: [&str; 9] = [
    "万元", "亿元", "美元", "欧元", "港元", "元", "块", "万", "亿",
];
/// The Chinese characters that can follow a unit. With any other, it starts a word, as in 元宵节 or 万达.
const AFTER_UNITS: &str = "的以之到至和或吗了左上及是在内整钱时就才都";
/// What may stand between a cue and its number.
const FILLERS: &str = " :#=(为是了'\"“「%";
const FILLER_WORDS: [&str; 4] = ["等于", "like", "number", "no."];

const MOBILE_GROUPINGS: [&[usize]; 12] = [
    &[11],
    &[3, 4, 4],
    &[3, 8],
    &[7, 4],
    &[4, 3, 4],
    &[4, 4, 3],
    &[3, 3, 5],
    &[3, 5, 3],
    &[5, 6],
    &[6, 5],
    &[3, 4, 2, 2],
    &[3, 2, 2, 2, 2],
];
const PROVINCES: [RangeInclusive<u32>; 8] = [
    11..=15,
    21..=23,
    31..=37,
    41..=46,
    50..=54,
    61..=65,
    71..=71,
    81..=83,
];

/// Some groups of digits in a row, which may be one number.
struct Candidate<'t> {
    before: &'t str,
    after: &'t str,
    digits: String,
    /// How many digits each group has.
    grouping: Vec<usize>,
    /// Whether the groups are separated by dots or slashes, as in decimals and dates.
    has_dots: bool,
}

/// A cheap prefilter, since most questions have few digits. A full-width digit starts with the byte 0xEF.
pub fn may_be_in(text: &str) -> bool {
    let could_be_digit = |byte: &u8| byte.is_ascii_digit() || *byte == 0xef;
    text.bytes().filter(could_be_digit).count() >= *DIGITS.start()
}

/// The byte ranges of the personal numbers. The text must have no full-width forms.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let groups = digit_groups(text);
    let mut found = Vec::new();
    let mut first = 0;
    while first < groups.len() {
        match longest_number(text, &groups[first..]) {
            Some((range, count)) => {
                found.push(range);
                first += count;
            }
            None => first += 1,
        }
    }
    found
}

fn digit_groups(text: &str) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        match groups.last_mut() {
            Some(group) if group.end == at => group.end += 1,
            _ => groups.push(at..at + 1),
        }
    }
    groups
}

/// The personal number that starts with the first group, and how many groups it takes.
fn longest_number(text: &str, groups: &[Range<usize>]) -> Option<(Range<usize>, usize)> {
    let start = groups.first()?.start;
    let mut candidate = Candidate {
        before: &text[..start],
        after: "",
        digits: String::new(),
        grouping: Vec::new(),
        has_dots: false,
    };
    let mut longest = None;
    let mut end = start;
    for group in groups {
        let separator = &text[end..group.start];
        if separator.len() > MAX_SEPARATOR_BYTES
            || !separator.chars().all(|c| " -()./".contains(c))
            || candidate.digits.len() + group.len() > *DIGITS.end()
        {
            break;
        }
        end = group.end;
        candidate.has_dots |= separator.contains(['.', '/']);
        candidate.digits.push_str(&text[group.clone()]);
        candidate.grouping.push(group.len());
        candidate.after = &text[end..];
        if let Some(end) = candidate.personal_suffix().map(|suffix| end + suffix) {
            let opens = ["(+", "+", "("].into_iter().find(|sign| {
                let is_closed = !sign.contains('(') || text[start..end].contains(')');
                candidate.before.ends_with(sign) && is_closed
            });
            let start = start - opens.map_or(0, str::len);
            longest = Some((start..end, candidate.grouping.len()));
        }
    }
    longest
}

impl Candidate<'_> {
    /// If it is personal, how many of the bytes after its digits belong to it.
    fn personal_suffix(&self) -> Option<usize> {
        if !DIGITS.contains(&self.digits.len()) {
            return None;
        }
        let check_letter = usize::from(self.digits.len() == 17 && self.ends_with_x());
        let suffix = check_letter * (1 + usize::from(self.after.starts_with([' ', '-'])));
        if self.is_identity_number(check_letter) {
            return Some(suffix);
        }
        let has_shape = self.is_mobile_number()
            || self.is_landline_number()
            || self.is_international_number()
            || self.is_card_number();
        let is_personal = match has_shape {
            true => !self.is_something_else(),
            false => self.is_plain_number() && self.follows_personal_cue(),
        };
        is_personal.then_some(suffix)
    }

    fn ends_with_x(&self) -> bool {
        let after = self.after.strip_prefix([' ', '-']).unwrap_or(self.after);
        after.starts_with(['x', 'X'])
    }

    /// The check digit is verified only after an order's cue, since a mistyped number still identifies a person.
    fn is_identity_number(&self, check_letter: usize) -> bool {
        let number = |range: Range<usize>| self.digits[range].parse::<u32>().unwrap_or(0);
        let month_at = match self.digits.len() + check_letter {
            18 if self.is_order_number()
                && check_letter == 0
                && !self.has_identity_check_digit() =>
            {
                return false;
            }
            18 if (1900..2100).contains(&number(6..10)) => 10,
            // The old form has no century, so an order number can look like it.
            15 if self.grouping.len() <= 3 && !self.is_something_else() => 8,
            _ => return false,
        };
        !self.has_dots
            && PROVINCES.iter().any(|codes| codes.contains(&number(0..2)))
            && (1..=12).contains(&number(month_at..month_at + 2))
            && (1..=31).contains(&number(month_at + 2..month_at + 4))
    }

    /// ISO 7064's MOD 11-2.
    fn has_identity_check_digit(&self) -> bool {
        let sum = self
            .digits
            .bytes()
            .fold(0, |sum, digit| (sum * 2 + u32::from(digit - b'0')) % 11);
        sum == 1
    }

    fn is_mobile_number(&self) -> bool {
        let country = ["0086", "86", "0"]
            .into_iter()
            .find(|code| self.digits.starts_with(code));
        let skipped = country.map_or(0, str::len);
        let digits = &self.digits.as_bytes()[skipped..];
        if !matches!(digits, [b'1', b'3'..=b'9', ..])
            || digits.len() != 11
            || self.are_round_amounts()
        {
            return false;
        }
        let mut grouping = self.grouping.clone();
        grouping[0] = grouping[0].saturating_sub(skipped);
        grouping.retain(|length| *length > 0);
        match self.has_dots {
            true => grouping == [3, 4, 4],
            false => MOBILE_GROUPINGS.contains(&&grouping[..]) || grouping == [1; 11],
        }
    }

    /// Whether this is a landline number with its area code. Taiwan's mobile numbers have this shape too.
    fn is_landline_number(&self) -> bool {
        let (digits, grouping) = match (self.digits.strip_prefix("86"), &self.grouping[..]) {
            (Some(rest), [2, 2 | 3, local @ ..]) if !rest.starts_with('0') => {
                (format!("0{rest}"), local)
            }
            (_, [3 | 4, local @ ..]) => (self.digits.clone(), local),
            (_, [_]) => (self.digits.clone(), &[][..]),
            _ => return false,
        };
        // No local number starts with 0 or 1, as a day in 0301-0331 2025 does.
        let has_local = |area: usize| digits.as_bytes().get(area) >= Some(&b'2');
        let has_shape = match digits.as_bytes() {
            [b'0', b'1', b'0', ..] | [b'0', b'2', ..] => digits.len() == 11 && has_local(3),
            [b'0', b'9', ..] if digits.len() == 10 => true,
            [b'0', b'3'..=b'9', ..] => (11..=12).contains(&digits.len()) && has_local(4),
            _ => false,
        };
        has_shape
            && !self.has_dots
            && (grouping == [4, 2, 2] || grouping.iter().all(|length| *length >= 3))
    }

    fn is_international_number(&self) -> bool {
        let sign = self.before.strip_suffix('+');
        let has_sign = sign.is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_digit()));
        let has_code = match self.grouping[..] {
            [_] => self.digits.len() >= 11,
            [code, ..] => code <= 4,
            [] => false,
        };
        (has_sign || self.digits.starts_with("0086"))
            && has_code
            && (10..=15).contains(&self.digits.len())
            && (self.grouping.len() == 1 || !self.groups().skip(1).all(is_year))
            && !self.has_dots
    }

    /// Luhn's check isn't always required: some UnionPay cards fail it, and so does a mistyped number.
    fn is_card_number(&self) -> bool {
        let length = self.digits.len();
        let is_in_fours = matches!(self.grouping[..], [4, 4, 4, 4] | [4, 4, 4, 4, 1..=3]);
        let has_shape = match self.digits.as_bytes() {
            [b'6', b'2', ..] => {
                matches!(length, 16 | 19) || (matches!(length, 17 | 18) && self.passes_luhn())
            }
            [b'3', b'4' | b'7', ..] if length == 15 => self.passes_luhn(),
            [b'3'..=b'6' | b'9', ..] if (16..=19).contains(&length) => {
                self.passes_luhn() || (is_in_fours && !self.is_list_of_codes())
            }
            [b'2', b'2'..=b'7', ..] => length == 16 && self.passes_luhn(),
            _ => false,
        };
        has_shape && !self.are_round_amounts() && (is_in_fours || self.has_groups_of_at_least(3))
    }

    /// Such as the range 15000-200000.
    fn are_round_amounts(&self) -> bool {
        self.grouping.len() > 1 && self.groups().all(|group| group.ends_with("00"))
    }

    /// Such as the accounts 6601 6602 6603 6604.
    fn is_list_of_codes(&self) -> bool {
        self.groups().all(|group| group[..1] == self.digits[..1])
    }

    fn groups(&self) -> impl Iterator<Item = &str> {
        let mut rest = self.digits.as_str();
        self.grouping.iter().map(move |length| {
            let group;
            (group, rest) = rest.split_at(*length);
            group
        })
    }

    fn passes_luhn(&self) -> bool {
        let weighted = self.digits.bytes().rev().enumerate().map(|(place, digit)| {
            let value = u32::from(digit - b'0') << (place % 2);
            value / 10 + value % 10
        });
        weighted.sum::<u32>().is_multiple_of(10)
    }

    /// Whether this is neither a date, as in 电话 2026-01-05 的接通率, nor an amount with a unit.
    fn is_plain_number(&self) -> bool {
        let is_date = self.digits.starts_with("20")
            && matches!(self.grouping[0], 4 | 6 | 8)
            && (self.grouping[0] == 4 || ("01"..="12").contains(&&self.digits[4..6]));
        !is_date && self.has_groups_of_at_least(3) && !self.has_unit()
    }

    fn has_groups_of_at_least(&self, digits: usize) -> bool {
        !self.has_dots && self.grouping.iter().all(|length| *length >= digits)
    }

    fn is_something_else(&self) -> bool {
        self.is_order_number() || self.is_amount()
    }

    fn is_order_number(&self) -> bool {
        let is_in_code = |c: char| c.is_ascii_digit() || "-_".contains(c);
        ends_with_any(self.before_list(is_in_code), ORDER_PREFIXES)
            || ends_with_cue(
                self.before_list(|c| c.is_ascii_digit() || "、,".contains(c)),
                ORDER_CUES,
            )
    }

    /// No amount has as many digits as a card, or groups them as a phone number does.
    fn is_amount(&self) -> bool {
        let zeros = self.digits.len() - self.digits.trim_end_matches('0').len();
        let is_round = zeros >= 9 || (zeros >= 6 && ends_with_cue(self.before, ROUND_AMOUNT_CUES));
        let is_pointed_at = ["->", "=>"]
            .iter()
            .any(|arrow| self.before.trim_end().ends_with(arrow))
            || self.after.starts_with('>');
        let is_said_to_be = is_round
            || self.has_unit()
            || (!is_pointed_at && ends_with_cue(self.before, AMOUNT_CUES));
        self.grouping.len() == 1
            && self.digits.len() < 16
            && is_said_to_be
            && !self.follows_personal_cue()
    }

    /// Whether the number has a unit such as 元, or is part of a decimal.
    fn has_unit(&self) -> bool {
        let decimals = self.after.strip_prefix('.').unwrap_or_default();
        let count = decimals
            .bytes()
            .take(3)
            .take_while(u8::is_ascii_digit)
            .count();
        let has_decimals =
            (1..=2).contains(&count) && !decimals[count..].starts_with(['月', '号', '日']);
        let is_fraction = self
            .before
            .strip_suffix("0.")
            .is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_digit()));
        let after = self.after.strip_prefix(' ').unwrap_or(self.after);
        let starts_a_word = |c: char| ('一'..='鿿').contains(&c) && !AFTER_UNITS.contains(c);
        let after_unit = UNITS.iter().find_map(|unit| after.strip_prefix(unit));
        has_decimals
            || is_fraction
            || after_unit.is_some_and(|rest| !rest.starts_with(starts_a_word))
    }

    fn follows_personal_cue(&self) -> bool {
        let is_in_list = |c: char| c.is_ascii_digit() || "、,/和或 -*".contains(c);
        ends_with_cue(self.before_list(is_in_list), PERSONAL_CUES)
    }

    /// The text before the list of numbers that ends with this one.
    fn before_list(&self, is_in_list: fn(char) -> bool) -> &str {
        let start = self.before.len().saturating_sub(MAX_LIST_BYTES);
        self.before[self.before.ceil_char_boundary(start)..].trim_end_matches(is_in_list)
    }
}

fn is_year(digits: &str) -> bool {
    digits.len() == 4 && digits.starts_with("20")
}

fn ends_with_cue(text: &str, cues: &str) -> bool {
    let text = text.trim_end_matches(|c| FILLERS.contains(c));
    let shorter = FILLER_WORDS.iter().find_map(|word| text.strip_suffix(word));
    ends_with_any(
        shorter.map_or(text, |text| text.trim_end_matches([' ', '或'])),
        cues,
    )
}

fn ends_with_any(text: &str, words: &str) -> bool {
    // Fast path: most groups follow another group, and no cue ends in a digit or a dash.
    if text.is_empty() || text.ends_with(|c: char| c.is_ascii_digit() || c == '-') {
        return false;
    }
    let is_last = |word: &str| {
        let Some((rest, end)) = text.split_at_checked(text.len().wrapping_sub(word.len())) else {
            return false;
        };
        let is_part_of_a_word = word.starts_with(|c: char| c.is_ascii_alphabetic())
            && rest.ends_with(|c: char| c.is_ascii_alphabetic());
        end.eq_ignore_ascii_case(word) && !is_part_of_a_word
    };
    words.split_whitespace().any(is_last)
}
