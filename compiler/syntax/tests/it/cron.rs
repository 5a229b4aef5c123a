//! A schedule's figures are those that a real calendar gives.

use jiff::ToSpan;
use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::sample::select;
use ziac_syntax::cron::Cron;

const DAY: u64 = 24 * 60 * 60;

fn schedules() -> impl Strategy<Value = Cron> {
    let time = select(vec!["0 9", "0 1,23", "5,50 0,12,23"]);
    let day = select(vec!["*", "1", "1,31", "29", "28-31", "*/2", "*/15", "13"]);
    let month = select(vec!["*", "2", "2,3", "1,12", "*/4"]);
    let weekday = select(vec!["*", "mon", "mon-fri", "sat,sun", "*/3", "*/7"]);
    (time, day, month, weekday).prop_filter_map("it never fires", |(time, day, month, weekday)| {
        Cron::parse(&format!("{time} {day} {month} {weekday}")).ok()
    })
}

fn calendar() -> impl Iterator<Item = Date> {
    date(2027, 1, 1).series(1.day()).take(30 * 365)
}

fn fires(cron: &Cron, day: Date) -> bool {
    cron.fires_on(day.month() as u32, day.day() as u32, day.weekday().to_sunday_zero_offset() as u32)
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn the_shortest_gap_is_between_two_real_firings(cron in schedules()) {
        let times: Vec<u64> = cron.times().map(|minute| 60 * u64::from(minute)).collect();
        let days = (0..).zip(calendar()).filter(|(_, day)| fires(&cron, *day));
        let firings: Vec<u64> = days.flat_map(|(day, _)| times.iter().map(move |time| day * DAY + time)).collect();
        // No scheduler asks for more than a year.
        let least = firings.windows(2).map(|pair| pair[1] - pair[0]).fold(366 * DAY, u64::min);
        prop_assert_eq!(cron.shortest_gap().0.min(366 * DAY), least);
    }

    #[test]
    fn the_busiest_day_is_a_real_day(crons in prop::collection::vec(schedules(), 1..5)) {
        let on = |day| crons.iter().filter(|cron| fires(cron, day)).map(|cron| u64::from(cron.firings_a_day())).sum();
        prop_assert_eq!(Some(Cron::busiest_day(&Vec::from_iter(&crons))), calendar().map(on).max());
    }
}
