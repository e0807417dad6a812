"""Waits for jobs by polling them, which gives their progress and keeps no request open."""

import time

from covisit import types
from covisit._api import API
from covisit._errors import JobError, JobTimeoutError, NetworkError, UnavailableError
from covisit._progress import Progress
from covisit._warnings import warn_of_notes

# A job is polled quickly at first, since most are short, and then ever more slowly.
FIRST_INTERVAL = 0.01
LONGEST_INTERVAL = 0.5


class Waiter:
    """Follows jobs, with a progress bar."""

    def __init__(self, api: API, progress: Progress) -> None:
        self._api = api
        self._progress = progress

    def wait(self, job: types.Job, timeout: float | None) -> types.Job:
        """Returns a job once it is done. If a later job takes over its work, that one is waited for and returned."""
        try:
            ended = self._poll(job, timeout)
        except (KeyboardInterrupt, JobTimeoutError, NetworkError, UnavailableError) as error:
            error.add_note(f"The job goes on. Use client.wait({job['id']!r}) to wait again, or client.api.cancel_job to stop it.")
            raise

        if ended["state"] != "done":
            raise JobError(ended)

        result = ended["result"] or {}
        warn_of_notes(result.get("notes") or [])
        if result.get("warning"):
            warn_of_notes([result["warning"]])

        return ended

    def _poll(self, job: types.Job, timeout: float | None) -> types.Job:
        started = time.monotonic()
        interval = FIRST_INTERVAL

        with self._progress.share_bar(f"{job['type']} {job['dataset']}") as bar:
            while True:
                next_id = _id_to_follow(job)
                if next_id is None:
                    return job
                if timeout is not None and time.monotonic() - started >= timeout:
                    raise JobTimeoutError(job)

                time.sleep(interval)
                interval = min(interval * 1.5, LONGEST_INTERVAL)
                job = self._api.get_job(next_id)

                # An unfinished job's error says what it is waiting for.
                bar.set_postfix_str(job["error"] or job["state"], refresh=False)
                bar.n = job["progress"]
                bar.last_print_n = 0  # Progress falls when a job starts again, and tqdm would then not redraw.
                bar.update(0)


def _id_to_follow(job: types.Job) -> str | None:
    """Returns the ID of an unfinished job, or of the job that has replaced a cancelled one."""
    if job["state"] in ("queued", "running"):
        return job["id"]

    successor = (job["result"] or {}).get("replaced_by")
    return str(successor) if successor else None
