"""The stand-in's one project. A method named as in GitLab's Go client carries that call out."""

import itertools
import re
import secrets
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.forge.stand_in import Refusal, merge, tip
from tests.support.repos import git, make_repo

SLUG = "acme/tools/kit"
_USERS = ("ada", "bot", "eve", "outsider")


class GitLabProject:
    def __init__(self, url, path, files):
        self.url, self.bare = f"{url}/{SLUG}", make_repo(path, files)
        self.issues, self.requests, self.logs, self.uploads, self.children = {}, {}, {}, {}, {}
        self.threads, self.label_events, self.versions = (defaultdict(list) for _ in range(3))
        self.approvers, self.pipelines, self.jobs = defaultdict(set), [], []
        self.roles, self.scopes = {"ada": 40, "bot": 30, "eve": 10}, ["api"]
        self.settings = {"merge_method": "merge", "squash_option": "default_off", "archived": False}
        self.settings["only_allow_merge_if_pipeline_succeeds"] = False
        self.least_to_merge = None
        """The role that may merge into main, if that is protected."""
        self.obstacle, self.reviewers, self.needs_train = None, defaultdict(dict), False
        self._ids = itertools.count(100)

    def _happening(self):
        serial = next(self._ids)
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(milliseconds=serial)
        return serial, at.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    # What people and runners do

    def issue(self, title, body, by="ada"):
        number = len(self.issues) + 1
        self.issues[number] = {
            "iid": number,
            "title": title,
            "description": body or None,
            "author": {"username": by},
            "labels": [],
            "state": "opened",
            "confidential": False,
            "updated_at": self._happening()[1],
            "web_url": f"{self.url}/-/issues/{number}",
            "references": {"full": f"{SLUG}#{number}"},
        }
        return self.issues[number]["web_url"]

    def label(self, number, name, by="ada"):
        serial, at = self._happening()
        self.issues[number] |= {"labels": [name], "updated_at": at}
        event = {"action": "add", "user": {"username": by}, "label": {"name": name}}
        self.label_events[number].append(event | {"id": serial, "created_at": at})

    def edit(self, number, body, told_as="changed the description"):
        self.issues[number]["description"] = body
        self.note("issue", number, told_as, "eve", system=True)

    def comment(self, number, body, by="ada"):
        return self.note("issue", number, body, by)

    def note(self, on, number, body, by="ada", line=None, reply_to=None, **more):
        serial, at = self._happening()
        note = {"id": serial, "body": body, "author": {"username": by}, "system": False}
        note |= {"created_at": at, "updated_at": at, "internal": False, "resolvable": False}
        if line:
            note |= {"resolvable": True, "position": {"new_path": "answer.py", "new_line": line}}
        threads = self.threads[on, number]
        if reply_to:
            note |= {name: reply_to[name] for name in reply_to.keys() & {"position", "resolvable"}}
            next(thread for thread in threads if reply_to in thread).append(note)
        else:
            threads.append([note])
        note |= more
        if on == "issue":
            self._run_quick_actions(self.issues[number], body)
        return note

    def _run_quick_actions(self, target, text):
        if re.search(r"^/close *$", text.replace("\r", ""), re.MULTILINE):
            target["state"] = "closed"

    def request_changes(self, number, by="ada"):
        self.reviewers[number][by] = "requested_changes"
        self.note("pull", number, "requested changes", by, system=True)
        self.approvers[number].discard(by)

    def approve(self, number, by="ada"):
        self.GetMergeRequest(number)
        self.approvers[number].add(by)
        self.reviewers[number][by] = "approved"
        self.note("pull", number, "approved this merge request", by, system=True)

    def upload(self, content):
        secret = secrets.token_hex(16)
        self.uploads[secret, "écran_1.png"] = content
        return f"/uploads/{secret}/%C3%A9cran_1.png"

    def pipeline(self, sha, ref=None, status="running"):
        branches = ("branch", "--format=%(refname:short)", "--contains", sha)
        serial, ref = next(self._ids), ref or git(self.bare, *branches).split()[0]
        made = {"id": serial, "project_id": 1, "sha": sha, "ref": ref, "status": status}
        self.pipelines.append(made | {"web_url": f"{self.url}/-/pipelines/{serial}"})
        return self.pipelines[-1]

    def job(self, pipeline, name, status, log=None, **more):
        job = {"id": next(self._ids), "name": name, "status": status, "allow_failure": False}
        job |= {"pipeline_id": pipeline["id"], "sha": pipeline["sha"], "ref": pipeline["ref"]}
        self.jobs.append(job | {"description": None, "target_url": None} | more)
        if log:
            self.logs[job["id"]] = log.encode()
        return self.jobs[-1]

    # The API

    def GetSinglePersonalAccessToken(self):
        return {"user_id": _USERS.index("bot"), "scopes": self.scopes}

    def ListUsers(self, username):
        return [{"id": n, "username": name} for n, name in enumerate(_USERS) if name == username]

    def GetInheritedProjectMember(self, user):
        if _USERS[user] not in self.roles:
            raise Refusal(404, "404 Not found")
        return {"access_level": self.roles[_USERS[user]], "state": "active"}

    def GetProject(self):
        features = {f"{n}_access_level": "enabled" for n in ("issues", "merge_requests", "builds")}
        return features | self.settings | {"default_branch": "main"}

    def GetBranch(self, name):
        if not tip(self.bare, name):
            raise Refusal(404, "404 Branch Not Found")
        least = self.least_to_merge if name == "main" else None
        may_push = self.roles["bot"] >= (40 if least else 30)
        rules = {"protected": bool(least), "developers_can_merge": least == 30}
        return rules | {"name": name, "can_push": may_push}

    def GetCommit(self, sha):
        return {"parent_ids": git(self.bare, "log", "-1", "--format=%P", sha).split()}

    def GetIssue(self, number):
        if number not in self.issues:
            raise Refusal(404, "404 Not found")
        return self.issues[number]

    def UpdateIssue(self, number, state_event):
        self.issues[number]["state"] = {"close": "closed"}[state_event]
        return self.GetIssue(number)

    def ListProjectIssues(self, state, labels):
        issues = reversed(self.issues.values())
        return [each for each in issues if each["state"] == state and labels in each["labels"]]

    def ListIssueLabelEvents(self, number):
        return self.label_events[number]

    def ListIssueNotes(self, number, sort="desc", on="issue"):
        notes = itertools.chain(*self.threads[on, number])
        return sorted(notes, key=lambda note: note["id"], reverse=sort == "desc")

    def CreateIssueNote(self, number, body):
        return self.note("issue", number, body, "bot")

    def downloadMarkdownUploadBySecretAndFilename(self, secret, name):
        if (secret, name) not in self.uploads:
            raise Refusal(404, "404 Not found")
        return self.uploads[secret, name]

    def ListMergeRequestNotes(self, number, sort="desc"):
        return self.ListIssueNotes(number, sort, "pull")

    def CreateMergeRequestNote(self, number, body):
        self._run_quick_actions(self.requests[number], body)
        return self.note("pull", number, body, "bot")

    def ListMergeRequestDiscussions(self, number):
        return [{"notes": notes} for notes in self.threads["pull", number]]

    def GetMergeRequestReviewers(self, number):
        states = self.reviewers[number].items()
        return [{"user": self.ListUsers(name)[0], "state": state} for name, state in states]

    def GetConfiguration(self, number):
        return {"approved_by": [{"user": {"username": name}} for name in self.approvers[number]]}

    def GetMergeRequestDiffVersions(self, number):
        return self.versions[number][::-1]

    def ListProjectMergeRequests(self, **wanted):
        found = map(self.GetMergeRequest, reversed(self.requests))
        return [
            {name: value for name, value in each.items() if name != "merge_error"}
            for each in found
            if wanted.items() <= each.items()
        ]

    def CreateMergeRequest(self, **fields):
        if self.ListProjectMergeRequests(state="opened", source_branch=fields["source_branch"]):
            raise Refusal(409, ["Another open merge request already exists for this source branch"])
        number = len(self.requests) + 1
        made = dict.fromkeys(("sha", "merge_commit_sha", "squash_commit_sha", "merge_error"))
        made |= {"iid": number, "state": "opened", "source_project_id": 1, "target_project_id": 1}
        self.requests[number] = made | {"web_url": f"{self.url}/-/merge_requests/{number}"}
        return self.UpdateMergeRequest(number, **fields)

    def UpdateMergeRequest(self, number, state_event=None, **fields):
        request = self.requests[number]
        assert len(fields.get("title", "")) <= 255
        request |= fields
        if state_event:
            request["state"] = {"close": "closed", "reopen": "opened"}[state_event]
        self._run_quick_actions(request, fields.get("description", ""))
        return self.GetMergeRequest(number)

    def GetMergeRequest(self, number):
        request = self.requests[number]
        if request["state"] != "opened":
            return request | {"detailed_merge_status": "not_open"}
        if (head := tip(self.bare, request["source_branch"])) not in ("", request["sha"]):
            serial, at = self._happening()
            request["sha"] = head
            self.versions[number].append({"id": serial, "created_at": at, "head_commit_sha": head})
        is_draft = re.match(r"(?i)\[draft\]|\(draft\)|draft:", request["title"])
        status = "draft_status" if is_draft else self.obstacle or "mergeable"
        return request | {"detailed_merge_status": status}

    def AcceptMergeRequest(self, number, sha, squash=False, **options):
        request, status = self.requests[number], self.GetMergeRequest(number)
        base = request["target_branch"]
        if self.roles["bot"] < (self.least_to_merge or 30):
            raise Refusal(401, "401 Unauthorized")
        if sha != request["sha"]:
            raise Refusal(409, f"SHA does not match HEAD of source branch: {request['sha']}")
        if status["detailed_merge_status"] != "mergeable":
            raise Refusal(405, "405 Method Not Allowed")
        if self.needs_train:
            raise Refusal(405, "Use the merge train.")
        if request["merge_error"]:
            raise Refusal(422, "Branch cannot be merged")
        option = self.settings["squash_option"]
        if option == "always" or (squash and option != "never"):
            start = git(self.bare, "merge-base", base, sha)
            message = options.get("squash_commit_message", request["title"])
            sha = git(self.bare, "commit-tree", "-p", start, "-m", message, f"{sha}^{{tree}}")
            request["squash_commit_sha"] = sha
        if self.settings["merge_method"] == "ff":
            git(self.bare, "push", "-q", ".", f"{sha}:refs/heads/{base}")
        else:
            message = options.get("merge_commit_message", "Merge")
            request["merge_commit_sha"] = merge(self.bare, sha, base, message, squash=False)
        request["state"] = "merged"
        return self.GetMergeRequest(number)

    def ListMergeRequestPipelines(self, number):
        own = (self.requests[number]["source_branch"], f"refs/merge-requests/{number}/")
        return [each for each in reversed(self.pipelines) if each["ref"].startswith(own)]

    def GetCommitStatuses(self, sha):
        children = [child["id"] for child in self.children.values()]
        return [j for j in self.jobs if j["sha"] == sha and j["pipeline_id"] not in children]

    def SetCommitStatus(self, sha, name, state, **said):
        """It becomes a job of the commit's newest pipeline, which is made if there is none."""
        pipeline = next((p for p in reversed(self.pipelines) if p["sha"] == sha), None)
        pipeline = pipeline or self.pipeline(sha)
        for job in self.jobs:
            if (job["pipeline_id"], job["name"], job["status"]) == (
                pipeline["id"],
                name,
                "pending",
            ):
                if state == "pending":
                    raise Refusal(400, "Cannot transition status via :enqueue from :pending")
                job.update(said, status=state)
                return job
        return self.job(pipeline, name, state, **said)

    def ListPipelineJobs(self, pipeline):
        jobs = (job for job in self.jobs if job["pipeline_id"] == pipeline)
        return [{name: job[name] for name in ("id", "status", "allow_failure")} for job in jobs]

    def ListPipelineBridges(self, pipeline):
        return [{"id": job, "downstream_pipeline": child} for job, child in self.children.items()]

    def GetTraceFile(self, job):
        if job not in self.logs:
            raise Refusal(404, "404 Not found")
        return self.logs[job]
