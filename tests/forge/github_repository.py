"""The stand-in's one repository. A method named after an operation's id carries it out."""

from collections import defaultdict

from tests.support.repos import git, make_repo

SLUG = "acme/kit"


class Refusal(Exception):
    def __init__(self, status, message, **headers):
        self.status, self.message = status, message
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


class GitHubRepository:
    def __init__(self, url, path, files):
        self.url, self.bare = f"{url}/{SLUG}", make_repo(path, files)
        self.issues, self.pulls, self.comments = {}, {}, defaultdict(list)
        self.statuses, self.runs, self.suites = defaultdict(dict), defaultdict(list), {}
        self.allowed, self.required, self.rules = {"merge", "squash", "rebase"}, [], []
        self.forbids = {}
        """Why branch protection refuses a merge method."""
        self.before_merge = self.after_merge = lambda: None

    def tip(self, branch="main"):
        return git(self.bare, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")

    def issue(self, title, body):
        number = len(self.issues) + 1
        self.issues[number] = {"title": title, "body": body}
        return f"{self.url}/issues/{number}"

    def run(self, commit, name, conclusion=None, summary=None):
        status = "completed" if conclusion else "in_progress"
        run = {"name": name, "status": status, "conclusion": conclusion}
        self.runs[commit].append(run | {"output": {"summary": summary}})

    def repos_get(self):
        settings = {"merge": "merge_commit", "squash": "squash_merge", "rebase": "rebase_merge"}
        return {f"allow_{name}": method in self.allowed for method, name in settings.items()}

    def repos_get_branch(self, branch):
        protection = {"required_status_checks": {"contexts": self.required, "checks": []}}
        return {"protected": bool(self.required or self.forbids), "protection": protection}

    def repos_get_branch_rules(self, branch):
        return self.rules

    def issues_get(self, issue_number):
        if issue_number not in self.issues:
            raise Refusal(404, "Not Found")
        kind = {"pull_request": {}} if issue_number in self.pulls else {}
        return self.issues[issue_number] | kind | {"html_url": f"{self.url}/issues/{issue_number}"}

    def issues_list_comments(self, issue_number):
        return [{"body": body} for body in self.comments[issue_number]]

    def issues_create_comment(self, issue_number, body):
        self.comments[issue_number].append(body)
        return {"body": body}

    def pulls_list(self, state, head):
        assert head.startswith("acme:")
        wanted = (state, head.removeprefix("acme:"))
        found = [n for n, pull in self.pulls.items() if (pull["state"], pull["head"]) == wanted]
        return [{k: v for k, v in self.pulls_get(n).items() if k != "merged"} for n in found]

    def pulls_create(self, head, base, title, body):
        if self.pulls_list("open", f"acme:{head}") or not self.tip(head) or len(body) > 65_536:
            raise Refusal(422, "Validation Failed")
        self.issue(title, body)
        self.pulls[len(self.issues)] = {"head": head, "base": base, "state": "open"}
        return self.pulls_get(len(self.issues))

    def pulls_get(self, pull_number):
        pull = self.pulls[pull_number]
        if pull["state"] == "open":
            pull["sha"] = self.tip(pull["head"]) or pull["sha"]
        return self.issues[pull_number] | {
            "number": pull_number,
            "html_url": f"{self.url}/pull/{pull_number}",
            "state": pull["state"],
            "head": {"ref": pull["head"], "sha": pull["sha"], "repo": {"id": 1}},
            "base": {"ref": pull["base"], "repo": {"id": 1}},
            "merged": "merged_as" in pull,
            "merge_commit_sha": pull.get("merged_as", "7e57" * 10),
        }

    def pulls_update(self, pull_number, **fields):
        for name, value in fields.items():
            (self.pulls if name in ("state", "base") else self.issues)[pull_number][name] = value
        return self.pulls_get(pull_number)

    def pulls_merge(self, pull_number, sha, merge_method, commit_title="Merge", commit_message=""):
        self.before_merge()
        if self.pulls_get(pull_number)["head"]["sha"] != sha:
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        if merge_method not in self.allowed or merge_method in self.forbids:
            raise Refusal(405, self.forbids.get(merge_method, "That method is not allowed."))
        pull, base = self.pulls[pull_number], self.tip()
        tree = git(self.bare, "merge-tree", "--write-tree", base, sha)
        parents = ["-p", base, *(["-p", sha] if merge_method == "merge" else [])]
        message = f"{commit_title}\n\n{commit_message}"
        commit = git(self.bare, "commit-tree", *parents, "-m", message, tree)
        git(self.bare, "update-ref", "refs/heads/main", commit)
        pull |= {"state": "closed", "merged_as": commit}
        self.after_merge()
        return {"sha": commit, "merged": True}

    def repos_create_commit_status(self, sha, context, **status):
        assert len(status.get("description", "")) <= 140
        self.statuses[sha][context] = status | {"context": context}
        return self.statuses[sha][context]

    def repos_get_combined_status_for_ref(self, ref):
        return {"statuses": list(self.statuses[ref].values())}

    def checks_list_for_ref(self, ref, filter):
        return {"check_runs": self.runs[ref]}

    def checks_list_suites_for_ref(self, ref):
        idle = {"status": "queued", "latest_check_runs_count": 0, "app": {"slug": "idle-app"}}
        return {"check_suites": [idle, *self.suites.get(ref, ())]}
