"""The reviews of a merge request, worked out from its notes."""

import re
from collections import defaultdict
from datetime import datetime

from fleet.domain.document import Json
from fleet.forge.client import COMMAND, mark_of
from fleet.forge.gitlab_records import comment_of, is_said, user_name
from fleet.forge.records import (
    LineComment,
    Review,
    ReviewVerdict,
)


class Reviews:
    """GitLab's API has no reviews. A verdict is a system note, which follows its comments."""

    def __init__(self, discussions: list[Json]) -> None:
        self.found: dict[int, Review] = {}
        self.approved_at: dict[int, datetime] = {}
        self.objectors: set[str] = set()
        self._remarks: dict[str, list[int]] = defaultdict(list)
        """Each person's comments since their last verdict."""
        openers = {note["id"] for each in discussions for note in each["notes"][:1]}
        notes = (note for each in discussions for note in each["notes"])
        for note in sorted(notes, key=lambda note: note["id"]):
            if note["system"]:
                self._take_verdict(note)
            elif is_said(note) and not note.get("resolved"):
                self._take_comment(note, opens_thread=note["id"] in openers and note["resolvable"])

    def _take_comment(self, note: Json, *, opens_thread: bool) -> None:
        """A thread that somebody opens while their request for changes stands is a further one."""
        said, at = comment_of(note), note.get("position")
        if mark_of(said) or (not at and COMMAND.match(said.body)):
            return  # A command that is on no line is among the merge request's comments.
        is_request = opens_thread and said.author in self.objectors
        verdict: ReviewVerdict = "requests_changes" if is_request else "comments"
        review = Review(said.id, said.author, said.body, verdict)
        if at:
            path, line = at["new_path"] or at["old_path"], at.get("new_line") or at.get("old_line")
            on_line = LineComment(said.id, said.author, path, line, said.body)
            review = review._replace(body="", comments=(on_line,))
        self.found[said.id] = review
        if not is_request:
            self._remarks[said.author].append(said.id)

    def _take_verdict(self, note: Json) -> None:
        serial, author, event = note["id"], user_name(note["author"]), note["body"]
        if event == "requested changes":
            parts = [self.found.pop(each) for each in self._remarks.pop(author, ())]
            body = "\n\n".join(part.body for part in parts if part.body)
            on_lines = tuple(each for part in parts for each in part.comments)
            self.found[serial] = Review(serial, author, body, "requests_changes", "", on_lines)
            self.objectors.add(author)
        elif event == "approved this merge request":
            self.found[serial] = Review(serial, author, "", "dismissed")
            self.approved_at[serial] = datetime.fromisoformat(note["created_at"])
            self._remarks.pop(author, None)
            self.objectors.discard(author)
        else:
            removed = re.findall(r"@([\w.-]+)", event.partition("removed review request for ")[2])
            is_removal = event.startswith(("requested review from ", "removed review request "))
            self._dismiss(self.objectors.intersection(removed if is_removal else ()))

    def _dismiss(self, authors: set[str]) -> None:
        self.objectors -= authors
        for review in self.found.values():
            if review.author in authors and review.verdict == "requests_changes":
                self.found[review.id] = review._replace(verdict="dismissed")

    def confirm(self, approvers: set[str], versions: list[Json]) -> None:
        """An approval that has not been revoked or reset is of the version that was then newest."""
        for serial, moment in self.approved_at.items():
            seen = [
                each for each in versions if datetime.fromisoformat(each["created_at"]) <= moment
            ]
            if seen and (review := self.found[serial]).author in approvers:
                commit = max(seen, key=lambda each: each["id"])["head_commit_sha"]
                self.found[serial] = review._replace(verdict="approves", commit=commit)
