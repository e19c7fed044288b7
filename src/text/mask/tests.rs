use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn with_patterns(patterns: &[&str]) -> Result<Masker, serde_json::Error> {
    serde_json::from_value(serde_json::json!({"patterns": patterns}))
}

#[test]
fn personal_data_is_masked_however_it_is_typed() {
    for value in [
        "13812345678",
        "138 1234 5678",
        "138-1234-5678",
        "138.1234.5678",
        "1 3 8 1 2 3 4 5 6 7 8",
        "１３８１２３４５６７８",
        "１３８　１２３４－５６７８",
        "138\u{a0}1234\u{2011}5678",
        "138\u{200b}12345678",
        "+8613812345678",
        "+86 138 1234 5678",
        "(+86)13812345678",
        "0086-13812345678",
        "+852 9123 4567",
        "+1 (415) 555-2671",
        "010-62345678",
        "（021）6234 5678",
        "0571 8765 4321",
        "07558765432",
        "0912-345-678",
        "11010519491231002X",
        "11010519491231002ｘ",
        "110105 19491231 002X",
        "110105-1949-1231-002 X",
        "440524198001010014",
        "110105491231002",
        "6222021234567890123",
        "6222 0212 3456 7890 123",
        "6222-0212-3456-7890",
        "4111111111111111",
        "3782 822463 10005",
        "li.lei+bi@example.com.cn",
        "ｌｉｌｅｉ＠ｅｘａｍｐｌｅ．ｃｏｍ",
        "13812345678@example.com",
        "张三@example.com",
    ] {
        let masker = Masker::default();
        assert_eq!(masker.mask(&format!("查{value}的订单")), "查***的订单");
        assert_eq!(masker.mask(&format!("who is {value}?")), "who is ***?");
        assert_eq!(masker.mask(value), MASK);
    }
}

#[test]
fn each_value_is_found_among_other_numbers() {
    for (text, masked) in [
        ("13812345678 13987654321", "*** ***"),
        ("1.13812345678 2.13987654321", "1.*** 2.***"),
        ("2026-01-05 138 1234 5678 3 次", "2026-01-05 *** 3 次"),
        ("13812345678 2026年", "*** 2026年"),
        ("李雷(13812345678)", "李雷(***)"),
        ("查余额6222021234567890128", "查余额***"),
        ("金额：6222 0212 3456 7890 128", "金额：***"),
        ("查下余额13812345678", "查下余额***"),
        ("客户VIP13812345678的消费", "客户VIP***的消费"),
        ("会员编号13812345678", "会员编号***"),
        ("超过100,13812345678的订单", "超过100,***的订单"),
        ("查13800000000的订单", "查***的订单"),
        ("收款账号 31001234567050001234", "收款账号 ***"),
        ("电话62345678、62345679", "电话***、***"),
        ("TEL:13812345678", "TEL:***"),
        ("座机 6234-5678 是谁的", "座机 *** 是谁的"),
        ("手机号是1381234567", "手机号是***"),
        ("订单号11010519491231002X", "订单号***"),
        ("13812345678元旦的消费", "***元旦的消费"),
    ] {
        assert_eq!(Masker::default().mask(text), masked);
    }
}

#[test]
fn amounts_dates_and_order_numbers_are_left_alone() {
    for text in [
        "销售额超过13800000000的门店",
        "销售额在13500000000到15800000000之间",
        "GMV破15000000000了吗",
        "科目6601 6602 6603 6604的余额",
        "同比+15 2023 2024",
        "订单号13812345678、13912345678",
        "邮箱是@example.com的客户",
        "13812345678元",
        "13812345678.50",
        "¥13812345678",
        "13,812,345,678",
        "0.13812345678",
        "工资在15000-200000之间",
        "增长 +12345678",
        "2026-01-15 2026-01-16",
        "20260105-20260131",
        "2026-01-05 13:00:00",
        "2023 2024 2025 2026",
        "1767225600000",
        "电话 2026-01-05 的接通率",
        "电话20260105的接通率",
        "手机 13000000 台",
        "SO13812345678",
        "PO-13812345678",
        "订单号：13812345678",
        "订单号4111111111111111",
        "订单 202601051234567890",
        "订单 2026010512345678",
        "单价 5@3.5kg",
    ] {
        assert_eq!(Masker::default().mask(text), text);
    }
}

#[test]
fn a_site_adds_patterns_in_either_width() {
    let masker = with_patterns(&[r"E\d{6}", "姓名：.."]).unwrap();
    assert_eq!(
        masker.mask("Ｅ１２３４５６ 姓名：李雷 13812345678"),
        "*** *** ***"
    );
    for (pattern, cause) in [("(", "unclosed group"), (r"\d*", "empty"), (".+", "mask")] {
        let error = with_patterns(&[pattern]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(20), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn masking_again_changes_nothing(
        text in r"(13812345678|6222|010|电话|单号|a@b\.CN|[0-9０-９]{1,6}|[ X(+).元\-\u{200b}]){0,20}",
    ) {
        let masker = Masker::default();
        let masked = masker.mask(&text);
        prop_assert_eq!(masker.mask(&masked), masked.clone());
    }

    #[test]
    fn a_mobile_number_between_words_never_survives(
        before in "[查找客户的，。 ]{0,5}",
        number in "1[3-9][0-9]([ -]?[0-9]{4}){2}",
        after in "[订消费的，。 ]{0,5}",
    ) {
        let text = format!("{before}{number}{after}");
        prop_assert_eq!(Masker::default().mask(&text), format!("{before}{MASK}{after}"));
    }
}
