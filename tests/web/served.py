"""The cockpit on a real port and ledger, with the test in the workers' place."""

import contextlib

import httpx
from playwright.sync_api import expect

from fleet.client import ports
from fleet.domain.attempt import ProviderHealth
from fleet.domain.lifecycle import Stage, State
from fleet.engine.job import StageResult
from fleet.ledger import clock, documents, facts, items
from fleet.web.application import cockpit
from fleet.web.server import serving
from tests.support.line import Line, verdict

TOKEN = "a-token,for-tests"
HTML = {"Accept": "text/html"}


class Served(Line):
    """`api` sends the token; `stranger` does not."""

    def claim(self, key, holder="worker"):
        item, lease_s = self[key], self.fleet.settings.limits.lease_s
        with self.ledger.write() as db:
            items.claim(db, item.id, item.stage, holder, lease_s, 1000)
            return items.renew(db, items.get(db, item.id), lease_s + 600, 0)  # No worker renews it.

    def stop(self, key, state, reason, detail="It stopped."):
        self.work(key, lambda job: StageResult(state, reason, detail))

    def to_review(self, key, changes=None, **verdict_fields):
        self.advance(key, Stage.MERGE)
        with self.ledger.write() as db:
            item = self[key]
            tied = documents.add_verdict(db, item.id, verdict().model_copy(update=verdict_fields))
            items.annotate(db, item, **tied, **{"branch": f"fleet/{key}", **(changes or {})})
        self.stop(key, State.FINAL_REVIEW, "review_required", "A person decides whether it lands.")

    def provider_is(self, name, status, detail="", for_s=600):
        with self.ledger.write() as db:
            now = clock.now(db)
            times = {"checked_at": now, "until": now + for_s}
            facts.keep(
                db, name, ProviderHealth(provider=name, status=status, detail=detail, **times)
            )

    def address(self, key):
        return f"/items/{key}/{self[key].id}"

    def logged_in(self):
        self.stranger.post("/login", data={"token": TOKEN})
        return self.stranger


def log_in(page, url):
    page.goto(url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Board", exact=True)).to_be_visible()
    page.wait_for_load_state()  # The page is visible before its scripts have run.


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def served(home, flower_url=None, **settings):
    patient = {"token": TOKEN, "limits": {"lease_s": 900, "sweep_s": 900}}
    return with_cockpit(Served(home, **patient | settings), flower_url)


@contextlib.contextmanager
def with_cockpit(line, flower_url=None):
    """Gives any line whose token is TOKEN a `url`, an `api` and a `stranger`."""
    with ports.listen(ports.LOOPBACK, 0, "") as listener:
        line.url = ports.http_url(*listener.getsockname())
        options = {"base_url": line.url, "trust_env": False, "timeout": 120, "verify": False}
        with (
            serving(cockpit(line.fleet, hosts=["fleet.test"], flower_url=flower_url), listener),
            httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, **options) as line.api,
            httpx.Client(**options) as line.stranger,
        ):
            yield line
