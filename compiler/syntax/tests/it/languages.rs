//! The small languages.

use ziac_syntax::cron::{Cron, CronFault};
use ziac_syntax::encoding::{Encoding, decode, encode};
use ziac_syntax::quantity::{Duration, Money, is_date};
use ziac_syntax::selector::Selector;

#[test]
fn a_selector_has_one_spelling_and_a_fault_has_a_place() {
    let spelled = |text| Selector::parse(text).map(|it| it.to_string()).map_err(|span| span.of(text));
    assert_eq!(spelled(r#"draft["sources"][0].url"#), Ok("draft.sources[0].url".into()));
    assert_eq!(spelled(r#"trigger["x.id"].نام"#), Ok(r#"trigger["x.id"]["نام"]"#.into()));
    assert_eq!(
        [spelled("a..b"), spelled("a."), spelled("a b"), spelled("a[x]")],
        [Err("."), Err("."), Err(" "), Err("[x]")]
    );
    assert_eq!(Selector::parse_field_path("triggers[hourly].cron").unwrap().to_string(), "triggers.hourly.cron");
}

#[test]
fn durations_and_money_compare_by_value() {
    assert_eq!(Duration::parse("90m"), Duration::parse("1h30m"));
    assert_eq!(Duration(90_061).to_string(), "1d1h1m1s");
    for bad in ["0s", "", "10", "1m1h", "1.5h", "-1s", "1h 1m", "99999999999999999999d"] {
        assert_eq!(Duration::parse(bad), None, "{bad}");
    }
    assert_eq!(Money::parse("1.5 USD"), Money::parse("1.500 USD"));
    assert_eq!(["100 USD", "0.0010 USD"].map(|it| Money::parse(it).unwrap().to_string()), ["100.00 USD", "0.001 USD"]);
    for bad in ["-1 USD", "1e3 USD", "1,50 EUR", "$2", "2", ".5 USD"] {
        assert_eq!(Money::parse(bad), None, "{bad}");
    }
}

#[test]
fn a_date_is_a_day_of_the_calendar() {
    assert_eq!(
        ["2028-02-29", "2027-02-29", "2100-02-29", "2027-13-01", "2027-1-01", "2027/01/01"].map(is_date),
        [true, false, false, false, false, false]
    );
}

#[test]
fn cron_is_the_five_field_vixie_form() {
    assert_eq!(Cron::parse("0 9 * JAN-mar fri-sun"), Cron::parse("0  9 * 1,2,3 0,5,6"));
    assert_eq!(Cron::parse("0 9 * * 7"), Cron::parse("0 9 * * 0"));
    assert_eq!(Cron::parse("0 0 9 * * *"), Err(CronFault::FieldCount(6)));
    assert_eq!(Cron::parse("0 9 30 2 *"), Err(CronFault::NeverFires));
    assert!(Cron::parse("0 9 29 2 *").is_ok() && Cron::parse("0 9 30 2 mon").is_ok());
    for bad in ["60 * * * *", "*/0 * * * *", "5/2 * * * *", "0 9 L * *", "0 9 ? * 1", "0 9 * * 1#2", "0 5-3 * * *"] {
        assert!(matches!(Cron::parse(bad), Err(CronFault::Field { .. })), "{bad}");
    }
}

#[test]
fn the_shortest_gap_crosses_hours_and_days() {
    let gaps = ["*/25 * * * *", "0 1,23 * * *", "0 1,23 * * 1", "0 9 1 * *", "0 9 1 * 1"];
    assert_eq!(gaps.map(|it| Cron::parse(it).unwrap().shortest_gap().to_string()), ["10m", "2h", "22h", "28d", "1d"]);
}

#[test]
fn each_encoding_comes_back_as_it_was() {
    for encoding in [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16Le, Encoding::Utf16Be] {
        assert_eq!(decode(&encode("é اردو 🙂\r\n", encoding)), Ok(("é اردو 🙂\r\n".into(), encoding)));
    }
    assert_eq!([decode(b"caf\xe9 x"), decode(b"a\0b\0")], [Err("caf".into()), Err("a".into())]);
}
