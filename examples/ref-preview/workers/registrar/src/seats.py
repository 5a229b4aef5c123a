"""The register maps each course's name, in lower case, to its free seats."""

from models import Course, Seats
from ziac_runtime import Context, PermanentError


def count_seats(value: Course, context: Context) -> Seats:
    register: dict[str, int] = context.read("register") or {}
    if value.course.lower() not in register:
        raise PermanentError("there is no such course")
    return Seats(free=register[value.course.lower()])


def book_seat(value: Course, context: Context) -> Seats:
    free = count_seats(value, context).free
    if free == 0:
        raise PermanentError("the course is full")
    context.write("register", context.read("register") | {value.course.lower(): free - 1})
    return Seats(free=free - 1)
