from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from specs import SIGNED_OFF, action, agent, note, schedule

from ziac_runtime import decisions, schedules


def fire(built, moment):
    at = datetime.fromisoformat(moment).replace(tzinfo=UTC)
    return schedules.fire_due(built.worker, built.contract.triggers["rounds"], at)


def periods(built, *moments):
    return [run.payload["period"][5:16] for moment in moments for run in fire(built, moment)]


@pytest.mark.parametrize(
    ("cron", "start", "fires"),
    [
        ("30 2 * * *", "2027-03-14T05:00", "2027-03-14T07:00"),
        ("30 1 * * *", "2027-11-07T04:00", "2027-11-07T05:30"),
    ],
)
def test_a_skipped_or_repeated_time_fires_once(cron, start, fires):
    begin, zone = datetime.fromisoformat(start).replace(tzinfo=UTC), ZoneInfo("America/New_York")
    moments = [begin + timedelta(minutes=5 * step) for step in range(60)]
    instants = [schedules.latest_period(cron, zone, moment)[1] for moment in moments]
    assert all(instant <= moment for instant, moment in zip(instants, moments, strict=True))
    assert {f"{instant:%Y-%m-%dT%H:%M}" for instant in instants if instant > begin} == {fires}


def test_two_restricted_day_fields_are_ored_and_seven_is_sunday():
    moment = datetime(2027, 1, 4, tzinfo=UTC)
    assert schedules.latest_period("0 9 1 * 7", ZoneInfo("UTC"), moment)[0].day == 3
    assert schedules.latest_period("0 9 2 jan FRI", ZoneInfo("UTC"), moment)[0].day == 2


def test_a_period_fires_once_through_downtime_and_a_clock_set_back(build, stores):
    built = build([action("a")], triggers=[schedule()], stores=stores)
    moments = ["2027-01-01T09:00", "2027-01-01T09:01", "2027-01-08T15:00", "2027-01-05T09:00"]
    assert periods(built, *moments) == ["01-01T09:00", "01-08T09:00"]


def test_misfire_skip_drops_a_late_period(build):
    built = build([action("a")], triggers=[schedule(misfire="skip")])
    assert periods(built, "2027-01-01T11:00", "2027-01-02T09:03") == ["01-02T09:00"]


@pytest.mark.parametrize(("overlap", "later"), [("forbid", []), ("queue_one", ["01-03T09:00"])])
def test_overlap(build, overlap, later):
    built = build([agent()], triggers=[schedule(overlap=overlap, misfire="skip")])
    (first,) = fire(built, "2027-01-01T09:00")
    assert periods(built, "2027-01-02T09:00", "2027-01-03T09:00") == []
    decisions.cancel(built.worker, first.id)
    assert periods(built, "2027-01-03T12:00", "2027-01-03T12:01") == later


def test_each_gives_a_key_one_run_and_a_waiting_run_does_not_overlap(build):
    each = {"action": "pending", "reads": ["inbox"], "key": "id", "max": 2}
    inbox = {"bound/inbox.json": [note(id=name) for name in "aabc"]}
    built = build(SIGNED_OFF, inbox, triggers=[schedule(each=each, overlap="forbid")])
    keys = [[run.key for run in fire(built, f"2027-01-0{day}T09:00")] for day in (1, 2, 3)]
    assert keys == [["rounds:a", "rounds:b"], ["rounds:c"], []]


@pytest.mark.parametrize(
    ("fires", "day"), [("0 9 1,3,5 * 1", 5), ("0 9 1,3,5 * 1 (where both days match)", 3)]
)
def test_the_compilers_reading_of_a_cron_is_the_one_that_fires(build, fires, day):
    built = build([action("a")], triggers=[schedule(cron="0 9-9 * * *", fires=fires)])
    assert periods(built, "2027-05-05T12:00") == [f"05-{day:02}T09:00"]
