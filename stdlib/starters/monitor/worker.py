"""The code behind the spec's steps. `ziac build` generates `models` from the spec's types."""

import shutil

from models import Assessment, Reading, Submission, Verdict
from ziac_runtime import Context

URGENT_PERCENT = 90


def read_gauge(period: object, context: Context) -> Reading:
    disk = shutil.disk_usage(context.state_dir)
    return Reading(percent_full=100 * disk.used // disk.total)


def check_assessment(work: Submission, context: Context) -> Verdict:
    return Verdict(passed=work.assessment.is_urgent or work.reading.percent_full < URGENT_PERCENT)


def raise_alert(assessment: Assessment, context: Context) -> bool:
    """Writes a file in the worker's state folder. Put the real board here."""
    (context.state_dir / "alert.txt").write_text(assessment.note, encoding="utf-8")
    return True
