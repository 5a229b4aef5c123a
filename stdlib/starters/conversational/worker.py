"""The code behind the spec's tools. `ziac build` generates `models` from the spec's types."""

from models import Notes, Question
from ziac_runtime import Context

NOTES = ["The office is open from 9:00 to 17:00 on weekdays.", "Parcels go to the side door."]


def search_notes(asked: Question, context: Context) -> Notes:
    words = set(asked.question.lower().replace("?", "").split())
    return Notes(notes=[note for note in NOTES if words & set(note.lower().split())])
