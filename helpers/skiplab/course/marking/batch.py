"""`skiplab check`: marking a class's hand-ins on all cores, and saving after each notebook.

Every check that can stop a run is made first, so that a run that stops has written nothing.
"""

import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from skiplab.basics import locations, retired
from skiplab.basics.errors import SkiplabError
from skiplab.basics.progress import progress_bar
from skiplab.course.lesson import name_of
from skiplab.course.marking.files import MEGABYTE, files_under
from skiplab.course.marking.homework import (
    Course,
    course_in,
    given_files,
    only_these,
    own_exercises,
    title_in,
)
from skiplab.course.marking.layouts import HandIn, hand_ins_of
from skiplab.course.marking.marks import NOT_MARKED, mark_file, read_contents
from skiplab.course.marking.matching import is_enrolled, students_of
from skiplab.course.marking.options import Options, refuse_mistakes
from skiplab.course.marking.report import Row, as_table, printable
from skiplab.course.marking.results import Result, Work, report_rows
from skiplab.course.marking.roster import Roster, read_roster
from skiplab.course.marking.running.installation import readable_paths, refuse_if_readable
from skiplab.course.marking.running.judges import judge_files, try_judges
from skiplab.course.marking.running.runs import Runner
from skiplab.course.marking.running.trial import prove_confinement, require_a_confining_system
from skiplab.course.marking.saving import Saver

MOST_JOBS_BY_DEFAULT = 4  # Each may take a few GB of memory.
_LEAST_FREE_SPACE = 100 * MEGABYTE


def check_homework(paths: Sequence[Path], options: Options) -> None:
    """Mark all that lies under `paths`, print the table, and write the files that are asked for."""
    refuse_mistakes(paths, options)
    roster = read_roster(options.roster) if options.roster else None
    every_lesson = course_in(options.lessons)
    course = every_lesson if options.only is None else only_these(every_lesson, options.only)
    saver = Saver(options, every_lesson, course, roster)
    if not options.trusted:
        require_a_confining_system()
    if options.only:
        titles = [title_in(options.course_folder, lesson) for lesson in course]
        print("Marking", "; ".join(titles), flush=True)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, _ending_as_an_interrupt():
        scratch = Path(name)
        hand_ins = _hand_ins(paths, options, every_lesson, roster, scratch)
        works = {
            file.shown: Work(read_contents(file, course), hand_in.beside(file))
            for hand_in in hand_ins
            for file in hand_in.to_report()
        }
        results = [
            Result(student, [works[f.shown] for each in student.hand_ins for f in each.to_report()])
            for student in students_of(hand_ins, roster)
        ]
        unknown = _unknown_checks(list(works.values()), every_lesson)
        runner = _proven_runner(paths, hand_ins, options, course, scratch)
        _refuse_if_nothing_is_set(list(works.values()), paths, options, unknown)
        _refuse_if_disk_is_full([scratch, *options.own_files])
        saver.prepare(results)
        try:
            _mark_all(
                list(works.values()), course, runner, options, partial(saver.save_progress, results)
            )
        finally:  # An interrupted run still saves and reports what it has marked.
            _say(as_table(report_rows(results)), unknown)
            summary, failures = saver.finish(results)
            _say(*summary)

    if unmarked := [row for row in report_rows(results) if row.status == NOT_MARKED]:
        failures.append(
            f"{len(unmarked)} notebook(s) got no mark, because of a fault on this machine. "
            f"The first is {unmarked[0].notebook}: {unmarked[0].note}."
        )
    if failures:
        raise SkiplabError(" ".join(failures))


def _hand_ins(
    paths: Sequence[Path], options: Options, course: Course, roster: Roster | None, scratch: Path
) -> list[HandIn]:
    own_files = [path.resolve() for path in options.own_files]
    own_files += [options.upload.resolve()] if options.upload else []
    found = {path: files_under(path, scratch, own_files) for path in _outermost(paths)}
    return hand_ins_of(found, [*map(name_of, course)], partial(is_enrolled, roster=roster))


def _outermost(paths: Sequence[Path]) -> list[Path]:
    """Remove paths that lie inside another given path, so that no hand-in is marked twice."""
    places = {path.resolve(): path for path in paths}
    return [
        path
        for place, path in places.items()
        if not (place.exists() and any(parent in places for parent in place.parents))
    ]


def _unknown_checks(works: Sequence[Work], course: Course) -> str:
    """Return a warning about exercises that hand-ins check and `course` lacks, or ""."""
    checked = {name for work in works for name in work.contents.checked}
    known = retired.EXERCISES.union(*course.values())
    unknown = sorted(checked - known)
    if not unknown:
        return ""
    return (
        f"Not marked, since the course does not set them: {printable(', '.join(unknown))}. "
        "If they are yours, give --lessons the folder of your course."
    )


def _refuse_if_nothing_is_set(
    works: Sequence[Work], paths: Sequence[Path], options: Options, unknown: str
) -> None:
    if any(work.contents.lessons for work in works):
        return
    lessons = f"the lessons of --only {options.only}" if options.only else "the course's lessons"
    troubles = [(work.contents.file.shown, work.contents.trouble) for work in works]
    examples = [f"{printable(shown)}: {trouble[1]}." for shown, trouble in troubles[:3] if trouble]
    advice = unknown or "Check the path, and the lessons' numbers."
    raise SkiplabError(
        f"Nothing was marked, because {', '.join(map(str, paths))} holds no notebook for "
        f"{lessons}. {' '.join([*examples, advice])}"
    )


def _refuse_if_disk_is_full(paths: Sequence[Path]) -> None:
    for path in map(Path.resolve, paths):
        folder = next(place for place in (path, *path.parents) if place.is_dir())
        if shutil.disk_usage(folder).free < _LEAST_FREE_SPACE:
            raise SkiplabError(
                f"Nothing was marked, because the disk that holds {folder} is full. "
                f"Free at least {_LEAST_FREE_SPACE // MEGABYTE} MB."
            )


def _proven_runner(
    paths: Sequence[Path],
    hand_ins: Sequence[HandIn],
    options: Options,
    course: Course,
    scratch: Path,
) -> Runner:
    """Make a runner, and test its confinement and the instructor's own checkers in it."""
    folder, readable = options.course_folder, None
    if not options.trusted:
        readable = readable_paths()
        files = [file.path for each in hand_ins for file in each.files if not file.trouble]
        private = [each / locations.PRIVATE for each in (folder, locations.NOTEBOOKS)]
        secrets = [*paths, *files, *options.own_files, scratch, *filter(Path.exists, private)]
        refuse_if_readable(secrets, readable)
    never = [path.resolve() for path in (*paths, *options.own_files) if path != folder]
    runner = Runner(
        options.timeout, scratch, readable, given_files(folder, course), judge_files(folder, never)
    )
    if not options.trusted:
        prove_confinement(runner)
    if exercises := own_exercises(course):
        try_judges(runner, exercises)
    return runner


def _mark_all(
    works: Sequence[Work],
    course: Course,
    runner: Runner,
    options: Options,
    save: Callable[[], None],
) -> None:
    pool = ThreadPoolExecutor(options.jobs or min(os.cpu_count() or 1, MOST_JOBS_BY_DEFAULT))
    try:
        waiting = {
            pool.submit(mark_file, work.contents, work.beside, course, runner, options.whole): work
            for work in works
        }
        for job in progress_bar(as_completed(waiting), "hand-ins", total=len(waiting)):
            work = waiting[job]
            try:
                work.rows = job.result()
            except Exception as error:  # Not the student's fault. Mark the others anyway.
                work.rows = [Row(work.contents.file.shown, status=NOT_MARKED, note=str(error))]
            save()
    finally:
        runner.stop.set()
        pool.shutdown(cancel_futures=True)


def _say(*paragraphs: str) -> None:
    with suppress(OSError):  # The terminal or the pipe may be gone.
        for paragraph in filter(None, paragraphs):
            print(paragraph, flush=True)


@contextmanager
def _ending_as_an_interrupt() -> Iterator[None]:
    """Treat SIGHUP and SIGTERM as Ctrl+C, so that a closed terminal stops the hand-ins too.

    A signal that is already ignored, as under `nohup`, stays ignored.
    """
    numbers = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
