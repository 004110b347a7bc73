SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.attempts (
    id bigint NOT NULL,
    item_id integer NOT NULL,
    retry integer NOT NULL,
    role text NOT NULL,
    provider text NOT NULL,
    tier integer NOT NULL,
    outcome text,
    detail text NOT NULL,
    signature text,
    verdict text,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost_usd double precision,
    model text,
    started_at double precision NOT NULL
);
CREATE SEQUENCE public.attempts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.attempts_id_seq OWNED BY public.attempts.id;
CREATE TABLE public.dependencies (
    item_id integer NOT NULL,
    after_id integer NOT NULL
);
CREATE TABLE public.documents (
    item_id integer NOT NULL,
    kind text NOT NULL,
    body json NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    item_id integer NOT NULL,
    body json NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.facts (
    kind text NOT NULL,
    name text NOT NULL,
    body json NOT NULL
);
CREATE TABLE public.items (
    id integer NOT NULL,
    key text NOT NULL,
    origin text NOT NULL,
    revision integer NOT NULL,
    latest boolean NOT NULL,
    digest text NOT NULL,
    title text NOT NULL,
    wave_id text NOT NULL,
    state text NOT NULL,
    stage text NOT NULL,
    reason text,
    detail text,
    tier integer NOT NULL,
    repo text NOT NULL,
    base text,
    base_commit text,
    branch text,
    commit text,
    tree text,
    verification_id integer,
    verified boolean,
    pull_request text,
    approved boolean NOT NULL,
    cancel_requested boolean NOT NULL,
    landing_base text,
    landing_commit text,
    lease_token text,
    holder text,
    excused boolean NOT NULL,
    due_at double precision,
    deadline double precision,
    recoveries integer NOT NULL,
    retries integer NOT NULL,
    waited_s double precision NOT NULL,
    created_at double precision NOT NULL,
    changed_at double precision NOT NULL,
    active_at double precision NOT NULL,
    CONSTRAINT active_only_with_a_deadline CHECK (((state = ANY (ARRAY['queued'::text, 'recovering'::text, 'running'::text, 'waiting'::text])) = (due_at IS NOT NULL))),
    CONSTRAINT delivered_only_when_verified CHECK (((NOT (state = ANY (ARRAY['final_review'::text, 'merged'::text]))) OR ((commit IS NOT NULL) AND (tree IS NOT NULL) AND (verification_id IS NOT NULL) AND (verified IS TRUE)))),
    CONSTRAINT known_stage CHECK ((stage = ANY (ARRAY['build'::text, 'merge'::text, 'plan'::text, 'repair'::text, 'verify'::text]))),
    CONSTRAINT known_state CHECK ((state = ANY (ARRAY['blocked_environment'::text, 'cancelled'::text, 'failed'::text, 'final_review'::text, 'human_required'::text, 'merged'::text, 'queued'::text, 'recovering'::text, 'running'::text, 'skipped'::text, 'waiting'::text]))),
    CONSTRAINT merged_awaits_nothing CHECK (((state <> 'merged'::text) OR (reason IS NULL))),
    CONSTRAINT no_stop_without_a_reason CHECK (((NOT (state = ANY (ARRAY['blocked_environment'::text, 'cancelled'::text, 'failed'::text, 'final_review'::text, 'human_required'::text, 'skipped'::text, 'waiting'::text]))) OR (COALESCE(reason, ''::text) <> ''::text))),
    CONSTRAINT running_only_under_a_lease CHECK (((state = 'running'::text) = (lease_token IS NOT NULL)))
);
CREATE SEQUENCE public.items_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.items_id_seq OWNED BY public.items.id;
CREATE TABLE public.landing_slots (
    repo text NOT NULL,
    item_id integer NOT NULL,
    due_at double precision NOT NULL
);
CREATE TABLE public.logs (
    id bigint NOT NULL,
    item_id integer NOT NULL,
    at double precision NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.logs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.logs_id_seq OWNED BY public.logs.id;
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    item_id integer NOT NULL,
    cause text NOT NULL,
    once text NOT NULL,
    channel text NOT NULL,
    body json NOT NULL,
    tries integer NOT NULL,
    due_at double precision,
    sent_at double precision
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.verifications (
    id integer NOT NULL,
    item_id integer NOT NULL,
    tree text NOT NULL,
    passed boolean NOT NULL,
    verdict json NOT NULL
);
CREATE SEQUENCE public.verifications_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.verifications_id_seq OWNED BY public.verifications.id;
CREATE TABLE public.wave_items (
    wave_id text NOT NULL,
    item_id integer NOT NULL
);
CREATE TABLE public.waves (
    id text NOT NULL,
    created_at double precision NOT NULL,
    closed_at double precision,
    report json
);
CREATE TABLE public.workers (
    name text NOT NULL,
    queues json NOT NULL,
    concurrency integer NOT NULL,
    seen_at double precision NOT NULL
);
ALTER TABLE ONLY public.attempts ALTER COLUMN id SET DEFAULT nextval('public.attempts_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.items ALTER COLUMN id SET DEFAULT nextval('public.items_id_seq'::regclass);
ALTER TABLE ONLY public.logs ALTER COLUMN id SET DEFAULT nextval('public.logs_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.verifications ALTER COLUMN id SET DEFAULT nextval('public.verifications_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.attempts VALUES (1, 1, 0, 'coder', 'scripted', 1, 'done', '', NULL, 'passed', 0, 0, NULL, NULL, 1798283403.277024);
INSERT INTO public.attempts VALUES (2, 2, 0, 'coder', 'scripted', 1, 'done', '', NULL, 'passed', 0, 0, NULL, NULL, 1798283414.524536);
INSERT INTO public.attempts VALUES (4, 4, 0, 'tester', 'scripted', 1, 'done', '', NULL, NULL, 0, 0, NULL, NULL, 1798283422.258989);
INSERT INTO public.attempts VALUES (3, 4, 0, 'coder', 'scripted', 1, 'done', '', NULL, 'passed', 0, 0, NULL, NULL, 1798283420.387345);
INSERT INTO public.attempts VALUES (5, 5, 0, 'coder', 'scripted', 1, 'impossible', 'Which number?', NULL, NULL, 0, 0, NULL, NULL, 1798283426.54737);
INSERT INTO public.attempts VALUES (6, 6, 0, 'coder', 'scripted', 1, 'done', '', 'check:check_failed:AC-1', 'normal_progress', 0, 0, NULL, NULL, 1798283428.021918);
INSERT INTO public.attempts VALUES (7, 6, 0, 'fixer', 'scripted', 1, 'done', '', 'check:check_failed:AC-1', 'forever_loop', 0, 0, NULL, NULL, 1798283435.18795);
INSERT INTO public.attempts VALUES (8, 7, 0, 'coder', 'scripted', 1, 'done', '', NULL, NULL, 0, 0, NULL, NULL, 1798283444.826715);
INSERT INTO public.attempts VALUES (9, 9, 0, 'coder', 'scripted', 1, 'done', '', 'check:check_failed:AC-1', 'normal_progress', 0, 0, NULL, NULL, 1798283449.700085);
INSERT INTO public.attempts VALUES (10, 11, 0, 'coder', 'scripted', 1, 'crashed', 'exited with status 3', NULL, NULL, 0, 0, NULL, NULL, 1798283459.308783);
INSERT INTO public.attempts VALUES (11, 11, 0, 'coder', 'scripted', 1, NULL, '', NULL, NULL, 0, 0, NULL, NULL, 1798283461.993086);
INSERT INTO public.dependencies VALUES (3, 2);
INSERT INTO public.dependencies VALUES (12, 11);
INSERT INTO public.documents VALUES (1, 'Brief', '{"title": "merged", "text": "", "key": "merged", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "merged.ANSWER == 42", "check": "python -c \"from merged import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (1, 'Contract', '{"contract_version": "2", "correlation_key": "merged", "feature": "merged", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "61d63cc6726c4cbba61d52b11f7129613a5812fa"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "merged.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from merged import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "merged", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "merged.ANSWER == 42"}]}], "final_acceptance": ["merged.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:02+00:00", "plan_contract_version": "2", "signature": "29295fae00ae2ed700ead68b8be3e82048ad7fbba7bf8a27246aa33d08e3847a"}}');
INSERT INTO public.documents VALUES (1, 'Proposal', '{"commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "digest": "", "shown_at": 1.0, "watched": false, "was_red": [], "closure_reported": false}');
INSERT INTO public.documents VALUES (2, 'Brief', '{"title": "blocked", "text": "", "key": "blocked", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "blocked.ANSWER == 42", "check": "python -c \"from blocked import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (2, 'Contract', '{"contract_version": "2", "correlation_key": "blocked", "feature": "blocked", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "blocked.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from blocked import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "blocked", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "blocked.ANSWER == 42"}]}], "final_acceptance": ["blocked.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:13+00:00", "plan_contract_version": "2", "signature": "67997814dd52f4aff252f1d4b4de85d0377b612bea3fbe82c1bc17835795297c"}}');
INSERT INTO public.documents VALUES (3, 'Brief', '{"title": "skipped", "text": "", "key": "skipped", "repo": "@ROOT@/kit.git", "after": ["blocked"], "commands": {}, "criteria": [{"text": "skipped.ANSWER == 42", "check": "python -c \"from skipped import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (4, 'Brief', '{"title": "review", "text": "", "key": "review", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "review.ANSWER == 42", "check": "python -c \"from review import ANSWER; assert ANSWER == 42\"", "journey": []}, {"text": "The answer is even", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (4, 'Contract', '{"contract_version": "2", "correlation_key": "review", "feature": "review", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "review.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from review import ANSWER; assert ANSWER == 42\"", "journey": []}, {"id": "AC-2", "text": "The answer is even", "source": "brief", "lane": "acceptance", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "review", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "review.ANSWER == 42"}, {"id": "AC-2", "description": "The answer is even"}]}], "final_acceptance": ["review.ANSWER == 42", "The answer is even"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:20+00:00", "plan_contract_version": "2", "signature": "4a0dfe680b773ed8b12da647dde51124babcc90c55db8a8d7474d0f4ff7d6df6"}}');
INSERT INTO public.documents VALUES (4, 'Acceptance', '{"base_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "tests": [{"criterion": "AC-2", "behaviour": "new", "input": "review.ANSWER", "expected": "an even number", "files": {}, "command": "python -c \"import review; assert review.ANSWER % 2 == 0\"", "after_restart": "", "journey": []}], "untested": {}, "reexamined": {}}');
INSERT INTO public.documents VALUES (5, 'Brief', '{"title": "asked", "text": "", "key": "asked", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "asked.ANSWER == 42", "check": "python -c \"from asked import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (5, 'Contract', '{"contract_version": "2", "correlation_key": "asked", "feature": "asked", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "asked.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from asked import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "asked", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "asked.ANSWER == 42"}]}], "final_acceptance": ["asked.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:26+00:00", "plan_contract_version": "2", "signature": "1b155ed0cec557ace2275aba5b27c14ebee390592d22d4e7d345777000b70e6e"}}');
INSERT INTO public.documents VALUES (6, 'Brief', '{"title": "looping", "text": "", "key": "looping", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "looping.ANSWER == 42", "check": "python -c \"from looping import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (6, 'Disputes', '{"raised": []}');
INSERT INTO public.documents VALUES (6, 'Handback', '{"correlation_key": "looping", "commit": "ca724b91ecdbe2740c92dc23c20703e80f6af313", "source": "tfactory", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "looping.ANSWER == 42", "sent": "the brief''s check", "expected": "looping.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}]}');
INSERT INTO public.documents VALUES (6, 'Rejections', '{"rounds": [["check:check_failed:AC-1"], ["check:check_failed:AC-1"]]}');
INSERT INTO public.documents VALUES (7, 'Contract', '{"contract_version": "2", "correlation_key": "failed", "feature": "failed", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "failed.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from failed import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "failed", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "failed.ANSWER == 42"}]}], "final_acceptance": ["failed.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:43+00:00", "plan_contract_version": "2", "signature": "2cb40a547b1e10edb31e4b87022ab766b41af69ef2f6487bae936f1311c411ce"}}');
INSERT INTO public.documents VALUES (8, 'Brief', '{"title": "cancelled", "text": "", "key": "cancelled", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "cancelled.ANSWER == 42", "check": "python -c \"from cancelled import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (9, 'Brief', '{"title": "repairing", "text": "", "key": "repairing", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "repairing.ANSWER == 42", "check": "python -c \"from repairing import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (9, 'Handback', '{"correlation_key": "repairing", "commit": "7cc62addcb76092a8420ebfe9e1c24e92db91017", "source": "tfactory", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "repairing.ANSWER == 42", "sent": "the brief''s check", "expected": "repairing.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}]}');
INSERT INTO public.documents VALUES (9, 'Rejections', '{"rounds": [["check:check_failed:AC-1"]]}');
INSERT INTO public.documents VALUES (11, 'Brief', '{"title": "building", "text": "", "key": "building", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "building.ANSWER == 42", "check": "python -c \"from building import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (6, 'Contract', '{"contract_version": "2", "correlation_key": "looping", "feature": "looping", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "looping.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from looping import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "looping", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "looping.ANSWER == 42"}]}], "final_acceptance": ["looping.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:27+00:00", "plan_contract_version": "2", "signature": "d2ca711a36930a92facf2edca0cc432bfbdf79941060d4b9cdf97b9b55adb45e"}}');
INSERT INTO public.documents VALUES (7, 'Brief', '{"title": "failed", "text": "", "key": "failed", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "failed.ANSWER == 42", "check": "python -c \"from failed import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (8, 'Contract', '{"contract_version": "2", "correlation_key": "cancelled", "feature": "cancelled", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "cancelled.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from cancelled import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "cancelled", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "cancelled.ANSWER == 42"}]}], "final_acceptance": ["cancelled.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:48+00:00", "plan_contract_version": "2", "signature": "f0bc50867f3e5aea298ee76adaf6b91a24c599d84878b8e1da28215f187e6417"}}');
INSERT INTO public.documents VALUES (9, 'Contract', '{"contract_version": "2", "correlation_key": "repairing", "feature": "repairing", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "repairing.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from repairing import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "repairing", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "repairing.ANSWER == 42"}]}], "final_acceptance": ["repairing.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:49+00:00", "plan_contract_version": "2", "signature": "883f2005f52e9fcb7fca8cce1263dbf11d4c351b08b260af4ebab539518ad5f5"}}');
INSERT INTO public.documents VALUES (10, 'Brief', '{"title": "A new project", "text": "Do it.", "key": "queued", "after": [], "commands": {}, "criteria": [], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.documents VALUES (11, 'Contract', '{"contract_version": "2", "correlation_key": "building", "feature": "building", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "building.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from building import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "building", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "building.ANSWER == 42"}]}], "final_acceptance": ["building.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:10:58+00:00", "plan_contract_version": "2", "signature": "e28af6773b62c38d52fbe2f3fe8efeb1d37c3efb9bc2e0c25a27cd529617c9fc"}}');
INSERT INTO public.documents VALUES (12, 'Brief', '{"title": "waiting", "text": "", "key": "waiting", "repo": "@ROOT@/kit.git", "after": ["building"], "commands": {}, "criteria": [{"text": "waiting.ANSWER == 42", "check": "python -c \"from waiting import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO public.events VALUES (1, 1, '{"id": "8a11f91e-ffe4-41b5-a425-370cf4344da5", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:02.806753Z", "correlation_key": "merged", "service": "pfactory", "task_id": "1", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (2, 1, '{"id": "4d9b3e76-174b-4547-ab94-3513f1e3ce37", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:04.586333Z", "correlation_key": "merged", "service": "aifactory", "task_id": "1", "phase": "build", "status": "completed", "evidence": {"commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19"}}');
INSERT INTO public.events VALUES (3, 1, '{"id": "1c94e4cc-e4b5-4d63-977e-232c3895ebec", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:08.309375Z", "correlation_key": "merged", "service": "tfactory", "task_id": "1", "phase": "verify", "status": "completed", "evidence": {"commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "achieved_level": "VAL-1"}}');
INSERT INTO public.events VALUES (4, 1, '{"id": "6d7eb0fc-5706-42b3-bbf4-1b079e088962", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:10:08.719234Z", "correlation_key": "merged", "service": "cfactory", "task_id": "1", "phase": "merge", "status": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it."}');
INSERT INTO public.events VALUES (5, 1, '{"id": "2837cd29-77aa-43de-818e-3a8d35c3c649", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:10:09.702822Z", "correlation_key": "merged", "service": "cfactory", "task_id": "1", "phase": "merge", "status": "merged", "evidence": {"commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "tree": "e1d1dc8022641ead0933ecd9bad7693136305368"}}');
INSERT INTO public.events VALUES (6, 2, '{"id": "9489ae36-d6df-457b-9e1f-a1b441510aeb", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:14.261702Z", "correlation_key": "blocked", "service": "pfactory", "task_id": "2", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (7, 2, '{"id": "2f276993-c8ac-49c9-bc7d-1efbf7baa35e", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:16.807194Z", "correlation_key": "blocked", "service": "aifactory", "task_id": "2", "phase": "build", "status": "completed", "evidence": {"commit": "b96f62500172d5f205e5fc4e78dd04c54db3984b"}}');
INSERT INTO public.events VALUES (8, 2, '{"id": "0f8e8283-1d8f-476c-b19e-54fea8caf85a", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:19.189881Z", "correlation_key": "blocked", "service": "tfactory", "task_id": "2", "phase": "verify", "status": "completed", "evidence": {"commit": "b96f62500172d5f205e5fc4e78dd04c54db3984b", "achieved_level": "VAL-1"}}');
INSERT INTO public.events VALUES (9, 2, '{"id": "a3b652b2-a9f7-45b2-a511-d68efbe6c7c5", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:10:19.583820Z", "correlation_key": "blocked", "service": "cfactory", "task_id": "2", "phase": "merge", "status": "blocked_environment", "reason": "no_worker", "detail": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge"}');
INSERT INTO public.events VALUES (10, 3, '{"id": "09d7cd34-45ed-42e5-a07a-e29c753efe52", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:19.598929Z", "correlation_key": "skipped", "service": "pfactory", "task_id": "3", "phase": "plan", "status": "skipped", "reason": "dependency_not_delivered", "detail": "It follows work that was not delivered: blocked is blocked_environment."}');
INSERT INTO public.events VALUES (11, 4, '{"id": "3b136002-7c39-47b3-a039-350f711eac6f", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:20.211263Z", "correlation_key": "review", "service": "pfactory", "task_id": "4", "phase": "plan", "status": "completed", "evidence": {"criteria": 2}}');
INSERT INTO public.events VALUES (12, 4, '{"id": "ad4c2df9-9aad-4c2f-aec5-c35d6ec6cad5", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:21.966396Z", "correlation_key": "review", "service": "aifactory", "task_id": "4", "phase": "build", "status": "completed", "evidence": {"commit": "633315f8e9a3427665b041eb60e13fa4507a5f39"}}');
INSERT INTO public.events VALUES (13, 4, '{"id": "c6f0389d-afb5-459a-870c-8aa258ca869b", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:25.530047Z", "correlation_key": "review", "service": "tfactory", "task_id": "4", "phase": "verify", "status": "completed", "evidence": {"commit": "633315f8e9a3427665b041eb60e13fa4507a5f39", "achieved_level": "VAL-1"}}');
INSERT INTO public.events VALUES (14, 4, '{"id": "5359d817-b705-4a8f-9f68-c7cc6fbad976", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:10:25.769783Z", "correlation_key": "review", "service": "cfactory", "task_id": "4", "phase": "merge", "status": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it."}');
INSERT INTO public.events VALUES (15, 5, '{"id": "1ea3fb25-90c7-495e-a8d1-5eb9c0cf6235", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:26.314705Z", "correlation_key": "asked", "service": "pfactory", "task_id": "5", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (16, 5, '{"id": "b5895af3-eb12-4b0f-acec-0b43f05bd72c", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:27.052865Z", "correlation_key": "asked", "service": "aifactory", "task_id": "5", "phase": "build", "status": "human_required", "reason": "ambiguous_intent", "detail": "Which number?"}');
INSERT INTO public.events VALUES (17, 6, '{"id": "eb2b9400-6056-4b0f-ad8b-5ccfa5b5fb2c", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:27.691977Z", "correlation_key": "looping", "service": "pfactory", "task_id": "6", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (18, 6, '{"id": "034c4f8b-771b-45a4-8225-2401d1e0deb8", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:30.902812Z", "correlation_key": "looping", "service": "aifactory", "task_id": "6", "phase": "build", "status": "completed", "evidence": {"commit": "d7ed222be26ae116b4e37df767c95dc8299d8345"}}');
INSERT INTO public.events VALUES (19, 6, '{"id": "1300d108-6847-45e7-a547-f59c3814cf03", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:34.973089Z", "correlation_key": "looping", "service": "tfactory", "task_id": "6", "phase": "verify", "status": "rejected", "reason": "handback", "detail": "check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "evidence": {"signatures": ["check:check_failed:AC-1"], "verdict": "normal_progress"}}');
INSERT INTO public.events VALUES (20, 6, '{"id": "3c5172e5-8414-4906-8da8-f0327b5ddbff", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:37.305136Z", "correlation_key": "looping", "service": "aifactory", "task_id": "6", "phase": "repair", "status": "completed", "evidence": {"commit": "ca724b91ecdbe2740c92dc23c20703e80f6af313"}}');
INSERT INTO public.events VALUES (21, 6, '{"id": "df00b84f-fa91-459e-95de-fec260aa174a", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:42.873324Z", "correlation_key": "looping", "service": "tfactory", "task_id": "6", "phase": "verify", "status": "rejected", "reason": "forever_loop", "detail": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "evidence": {"signatures": ["check:check_failed:AC-1"], "verdict": "forever_loop"}}');
INSERT INTO public.events VALUES (22, 7, '{"id": "8e3b6b3c-6118-4932-bd47-a90c247950c2", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:44.189909Z", "correlation_key": "failed", "service": "pfactory", "task_id": "7", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (24, 7, '{"id": "7647ebb9-aa21-4b5d-8811-d79748444e05", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:47.990208Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO public.events VALUES (25, 7, '{"id": "7fa699b0-2cd1-493f-ba60-d7a96a04c536", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:48.048398Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO public.events VALUES (26, 7, '{"id": "274ddad0-4e93-4b22-8467-c3a2fbc1c301", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:48.106205Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO public.events VALUES (27, 7, '{"id": "e82606fc-f141-4991-8acd-fa994e1ed2cf", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:48.169875Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "failed", "reason": "internal_error", "detail": "The verify stage was recovered 3 times. Last: RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO public.events VALUES (32, 9, '{"id": "21aa7050-bc76-46f5-bbb6-c301c5e4c579", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:10:57.310152Z", "correlation_key": "repairing", "service": "tfactory", "task_id": "9", "phase": "verify", "status": "rejected", "reason": "handback", "detail": "check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "evidence": {"signatures": ["check:check_failed:AC-1"], "verdict": "normal_progress"}}');
INSERT INTO public.events VALUES (33, 9, '{"id": "6c5baf91-1e61-489b-afaf-0d37d1cdee3e", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:57.523661Z", "correlation_key": "repairing", "service": "aifactory", "task_id": "9", "phase": "repair", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO public.events VALUES (23, 7, '{"id": "17edcfb7-ab4d-4550-a21a-28c7e823fb36", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:47.912747Z", "correlation_key": "failed", "service": "aifactory", "task_id": "7", "phase": "build", "status": "completed", "evidence": {"commit": "59a3493c32c80ec3294b4e8d19dd85fe89fd6afe"}}');
INSERT INTO public.events VALUES (28, 8, '{"id": "27bdcecf-0f14-4bb6-b0f1-ec5d51ae8a95", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:48.661502Z", "correlation_key": "cancelled", "service": "pfactory", "task_id": "8", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (29, 8, '{"id": "caac791b-6c4d-4945-bbaf-dc932bd6d6d8", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:48.690618Z", "correlation_key": "cancelled", "service": "aifactory", "task_id": "8", "phase": "build", "status": "cancelled", "reason": "cancelled_by_user", "detail": "A person cancelled it."}');
INSERT INTO public.events VALUES (30, 9, '{"id": "f11d6b9c-07c2-4dde-9276-7f1e041fdf6f", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:49.378297Z", "correlation_key": "repairing", "service": "pfactory", "task_id": "9", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.events VALUES (31, 9, '{"id": "12dcd755-a41b-43d9-b8cc-46d761d7756b", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:10:52.484569Z", "correlation_key": "repairing", "service": "aifactory", "task_id": "9", "phase": "build", "status": "completed", "evidence": {"commit": "7cc62addcb76092a8420ebfe9e1c24e92db91017"}}');
INSERT INTO public.events VALUES (34, 11, '{"id": "ab144706-d6f4-486d-8a4c-a6a8673c37e1", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:10:58.677079Z", "correlation_key": "building", "service": "pfactory", "task_id": "11", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO public.facts VALUES ('Baseline', 'sha256:f0aab0f1904b35d301072799eda5554877271e63fffc59fdfcf29da7f48e594f', '{"commit": "61d63cc6726c4cbba61d52b11f7129613a5812fa", "toolchain": "uv", "command": "python -m pytest", "results": {"tests/test_shared.py::test_limit": "passed", "(the test command)": "passed"}, "red": [], "flaky": [], "notes": []}');
INSERT INTO public.facts VALUES ('Baseline', 'sha256:8e9bca474c48bba189653e3e539f8398ff23ea9bb6c3d16ecbd72dfa7cf13d0c', '{"commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "toolchain": "uv", "command": "python -m pytest", "results": {"tests/test_merged.py::test_it": "passed", "tests/test_shared.py::test_limit": "passed", "(the test command)": "passed"}, "red": [], "flaky": [], "notes": []}');
INSERT INTO public.facts VALUES ('SweepMemory', 'last', '{"at": 1798283419.569743, "served_at": {"pfactory.plan": 1798283419.285677, "aifactory.build": 1798283419.285677, "aifactory.repair": 1798283419.285677, "tfactory.verify": 1798283419.285677, "cfactory.merge": 1798283419.285677}}');
INSERT INTO public.facts VALUES ('ProviderHealth', 'scripted', '{"provider": "scripted", "status": "healthy", "detail": "", "checked_at": 1798283461.964879, "until": 1798284361.964879}');
INSERT INTO public.items VALUES (1, 'merged', '@ROOT@/kit.git', 1, true, '17d93fa8ea6d9390033d056b76122253ddaeb0ad7cae75abcf966817ffdc385a', 'merged', 'wave-20261226-111000-0f4d30', 'merged', 'merge', NULL, NULL, 1, '@ROOT@/kit.git', 'main', '61d63cc6726c4cbba61d52b11f7129613a5812fa', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'e1d1dc8022641ead0933ecd9bad7693136305368', 1, true, NULL, true, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283400.264218, 1798283409.702822, 1798283409.702826);
INSERT INTO public.items VALUES (2, 'blocked', '@ROOT@/kit.git', 1, true, '99b27eef220bcd4a519a5447b884b8729ca97b7e1978c433b5d53000760b777e', 'blocked', 'wave-20261226-111009-211f9a', 'blocked_environment', 'merge', 'no_worker', 'No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'fleet/blocked-2-a89fa64b', 'b96f62500172d5f205e5fc4e78dd04c54db3984b', '41d5af63dc15fa2b761b1ecb7bb4c95e6f3a65f4', 2, true, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283409.914755, 1798283419.58382, 1798283419.583825);
INSERT INTO public.items VALUES (3, 'skipped', '@ROOT@/kit.git', 1, true, '8f2140192e98f0f38e98f3517cbd3d8466c9bfd40512d25bd2dad544035ef0eb', 'skipped', 'wave-20261226-111019-6e814f', 'skipped', 'plan', 'dependency_not_delivered', 'It follows work that was not delivered: blocked is blocked_environment.', 1, '@ROOT@/kit.git', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283419.222748, 1798283419.598929, 1798283419.598933);
INSERT INTO public.items VALUES (4, 'review', '@ROOT@/kit.git', 1, true, 'ff06295bd70ddf64bb84e97b218c93c8eb011127022afe0f2ce6be032bfbd63d', 'review', 'wave-20261226-111019-477582', 'final_review', 'merge', 'awaiting_review', 'Verified, and waiting for a person to approve it.', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'fleet/review-4-df4decb3', '633315f8e9a3427665b041eb60e13fa4507a5f39', 'ab03a3c84b87bd8cb2165f7002c5ffef0785ba03', 3, true, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283419.838168, 1798283425.769783, 1798283425.769787);
INSERT INTO public.items VALUES (5, 'asked', '@ROOT@/kit.git', 1, true, 'b7fb28cfa88885b4e100f263a5d847fa2cb935ff38d08f7dc71416cecebea17c', 'asked', 'wave-20261226-111025-35c697', 'human_required', 'build', 'ambiguous_intent', 'Which number?', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283425.847248, 1798283427.052865, 1798283427.05287);
INSERT INTO public.items VALUES (7, 'failed', '@ROOT@/kit.git', 1, true, 'cbcfde1eab0c3dcd5949b4425f5127f1b463cf840d99358256ff2f89d4af060f', 'failed', 'wave-20261226-111043-b25cb8', 'failed', 'verify', 'internal_error', 'The verify stage was recovered 3 times. Last: RuntimeError("a fault of the fleet''s own")', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'fleet/failed-7-5cea2c4e', '59a3493c32c80ec3294b4e8d19dd85fe89fd6afe', NULL, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 3, 0, 0, 1798283443.04481, 1798283448.169875, 1798283448.169878);
INSERT INTO public.items VALUES (6, 'looping', '@ROOT@/kit.git', 1, true, 'de04a0457d7cd9033b7b14dd1746acd317ae124dbb5b2bab9bc4c8ca9f396a49', 'looping', 'wave-20261226-111027-9d0224', 'human_required', 'repair', 'forever_loop', 'The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'fleet/looping-6-2be50978', 'ca724b91ecdbe2740c92dc23c20703e80f6af313', '573d5b7f225f5a311b503a5198c21d92fa037fc6', 5, false, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283427.156194, 1798283442.873324, 1798283442.873328);
INSERT INTO public.items VALUES (8, 'cancelled', '@ROOT@/kit.git', 1, true, '5c0fe239bac85c26f785034cfee8e54ae39364820e5b1039f54903603a463b82', 'cancelled', 'wave-20261226-111048-51a52e', 'cancelled', 'build', 'cancelled_by_user', 'A person cancelled it.', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, false, NULL, NULL, 0, 0, 0, 1798283448.216998, 1798283448.690618, 1798283448.690622);
INSERT INTO public.items VALUES (9, 'repairing', '@ROOT@/kit.git', 1, true, '156dd2529ccf45b4065b9e97c77d364a49406b80ee865b1755984c18de265af6', 'repairing', 'wave-20261226-111048-85c1fb', 'recovering', 'repair', 'internal_error', 'RuntimeError("a fault of the fleet''s own")', 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'fleet/repairing-9-6f28d5db', '7cc62addcb76092a8420ebfe9e1c24e92db91017', '42bd6295a9b31fb8b983e942c7522875a2301aa7', 6, false, NULL, false, false, NULL, NULL, NULL, NULL, false, 1798283462.523656, NULL, 1, 0, 0, 1798283448.731615, 1798283457.523661, 1798283457.523662);
INSERT INTO public.items VALUES (10, 'queued', '', 1, true, '59296563a6e45ad5f56d4f5f63f80a370eda4cf7628e65f48b2df2f790c1d7ef', 'A new project', 'wave-20261226-111057-05f7ad', 'queued', 'plan', NULL, NULL, 1, '@ROOT@/home/repos/queued.git', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, false, 1798283462.641591, NULL, 0, 0, 0, 1798283457.641596, 1798283457.641596, 1798283457.641597);
INSERT INTO public.items VALUES (12, 'waiting', '@ROOT@/kit.git', 1, true, '4b9a2ef0544282aba3858b42382c6589c83ec97ab74b72bc2c58a97eec87eb9c', 'waiting', 'wave-20261226-111058-63ed6b', 'waiting', 'plan', 'dependency', 'Waiting for building to be delivered.', 1, '@ROOT@/kit.git', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, false, 1798283463.71814, NULL, 0, 0, 0, 1798283458.718145, 1798283458.718145, 1798283458.718145);
INSERT INTO public.items VALUES (11, 'building', '@ROOT@/kit.git', 1, true, '52aeb0ddca97fece20215e82fb74d7d96cc816c528f5e46f532a44c2dbd9be26', 'building', 'wave-20261226-111057-9aacef', 'running', 'build', NULL, NULL, 1, '@ROOT@/kit.git', 'main', 'eba139c0180e112d63d1e49e1e8dd19fb0a28e19', 'fleet/building-11-d8446ad7', 'fb90b9a472a541791a9ef1725bbe18cc4d1c49d8', NULL, NULL, NULL, NULL, false, false, NULL, NULL, 'd8446ad78826ade7bc36995bd591ea0a', 'worker', false, 1798283482.066131, 1798305482.944321, 0, 0, 0, 1798283457.720912, 1798283458.944322, 1798283462.038828);
INSERT INTO public.logs VALUES (1, 1, 1798283401.697332, '== plan
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/1-af1af853/env-cc05506f
Resolved in 8ms
Checked in 0.07ms
$ python -m pytest
');
INSERT INTO public.logs VALUES (2, 1, 1798283402.704906, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-af1af853/checkout-35ee664d
configfile: pyproject.toml
plugins: fleet-probe-1
collected 1 item

tests/test_shared.py .                                                   [100%]

============================== 1 passed in 0.02s ===============================
$ python -m pytest
============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-af1af853/checkout-35ee664d
configfile: pyproject.toml
plugins: fleet-probe-1
collected 1 item

tests/test_shared.py .                                                   [100%]

============================== 1 passed in 0.01s ===============================
signed a contract with 1 criteria
');
INSERT INTO public.logs VALUES (3, 1, 1798283402.802735, '== plan: completed
');
INSERT INTO public.logs VALUES (4, 1, 1798283403.909219, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
');
INSERT INTO public.logs VALUES (5, 1, 1798283404.585241, 'Using Python 3.11.7 environment at: @ROOT@/home/work/1-53ac86b1/env-b3fa570e
Resolved in 7ms
Checked in 0.01ms
$ python -m pytest
============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-53ac86b1/checkout-d9db33ed
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.03s ===============================
== build: completed
');
INSERT INTO public.logs VALUES (6, 1, 1798283405.722926, '== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/1-e5bae4f5/env-6bce5070
Resolved in 2ms
Checked in 0.01ms
');
INSERT INTO public.logs VALUES (7, 1, 1798283407.607456, 'syntax: passed
$ python -m pytest
');
INSERT INTO public.logs VALUES (8, 1, 1798283408.284972, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-e5bae4f5/checkout-f3f38932
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.10s ===============================
tests: passed
check AC-1: passed
verdict: pass. 1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
== verify: completed
');
INSERT INTO public.logs VALUES (9, 1, 1798283408.7162, '== merge
== merge: final_review awaiting_review
');
INSERT INTO public.logs VALUES (10, 1, 1798283409.690381, '== merge
== merge: merged
');
INSERT INTO public.logs VALUES (11, 2, 1798283411.059112, '== plan
$ uv pip install -r pyproject.toml
');
INSERT INTO public.logs VALUES (12, 2, 1798283412.103454, 'Using Python 3.11.7 environment at: @ROOT@/home/work/2-55224960/env-6ed741ad
Resolved in 12ms
Checked in 0.00ms
$ python -m pytest
');
INSERT INTO public.logs VALUES (13, 2, 1798283413.147513, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-55224960/checkout-ef05445f
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.03s ===============================
$ python -m pytest
');
INSERT INTO public.logs VALUES (14, 2, 1798283414.17197, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-55224960/checkout-ef05445f
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.04s ===============================
signed a contract with 1 criteria
');
INSERT INTO public.logs VALUES (15, 2, 1798283414.259498, '== plan: completed
');
INSERT INTO public.logs VALUES (16, 2, 1798283415.396881, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO public.logs VALUES (17, 2, 1798283416.4065, '$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/2-a89fa64b/env-15a39a53
Resolved in 1ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO public.logs VALUES (18, 2, 1798283416.804513, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-a89fa64b/checkout-ab1e0c88
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_blocked.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.06s ===============================
== build: completed
');
INSERT INTO public.logs VALUES (19, 2, 1798283418.01769, '== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/2-b88a8000/env-3ffe7b46
Resolved in 3ms
Checked in 0.01ms
syntax: passed
$ python -m pytest
');
INSERT INTO public.logs VALUES (20, 2, 1798283419.025293, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-b88a8000/checkout-4d46db65
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_blocked.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.05s ===============================
tests: passed
');
INSERT INTO public.logs VALUES (21, 2, 1798283419.181993, 'check AC-1: passed
verdict: pass. 1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
== verify: completed
');
INSERT INTO public.logs VALUES (22, 2, 1798283419.589922, 'notification: no_worker: No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge
');
INSERT INTO public.logs VALUES (23, 4, 1798283420.20841, '== plan
signed a contract with 2 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (24, 4, 1798283421.25258, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/4-df4decb3/env-3594775d
Resolved in 4ms
Checked in 0.01ms
');
INSERT INTO public.logs VALUES (26, 4, 1798283423.074972, '== verify
scripted works as tester at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/4-b6201d69/env-cc334eb4
Resolved in 8ms
Checked in 0.01ms
');
INSERT INTO public.logs VALUES (28, 4, 1798283425.105463, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/4-b6201d69/checkout-91a4e446
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_review.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.08s ===============================
tests: passed
');
INSERT INTO public.logs VALUES (29, 4, 1798283425.52555, 'acceptance AC-2: passed
check AC-1: passed
verdict: pass. 2 of 2 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
== verify: completed
');
INSERT INTO public.logs VALUES (32, 5, 1798283427.051068, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
Which number?
== build: human_required ambiguous_intent
');
INSERT INTO public.logs VALUES (33, 5, 1798283427.064847, 'notification: ambiguous_intent: Which number?
');
INSERT INTO public.logs VALUES (34, 6, 1798283427.685046, '== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (35, 6, 1798283428.735131, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO public.logs VALUES (37, 6, 1798283430.764398, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-bc73d51c/checkout-2069a0cf
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.05s ===============================
');
INSERT INTO public.logs VALUES (40, 6, 1798283433.202747, 'Using Python 3.11.7 environment at: @ROOT@/home/work/6-1ca649d6/env-4049f454
Resolved in 2ms
Checked in 0.01ms
syntax: passed
$ python -m pytest
');
INSERT INTO public.logs VALUES (44, 6, 1798283437.032321, 'Using Python 3.11.7 environment at: @ROOT@/home/work/6-2be50978/env-96d25a23
Resolved in 4ms
Checked in 0.01ms
$ python -m pytest
============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-2be50978/checkout-2882d8f8
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.06s ===============================
');
INSERT INTO public.logs VALUES (47, 6, 1798283439.477137, 'syntax: passed
$ python -m pytest
');
INSERT INTO public.logs VALUES (48, 6, 1798283441.541103, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-b5b0ea3d/checkout-46f0dc7f
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.24s ===============================
');
INSERT INTO public.logs VALUES (49, 6, 1798283442.568781, 'tests: passed
check AC-1: failed
  check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
verdict: fail. 0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
rejected: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
');
INSERT INTO public.logs VALUES (54, 7, 1798283446.45238, '$ uv pip install -r pyproject.toml
');
INSERT INTO public.logs VALUES (56, 7, 1798283447.910598, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/7-5cea2c4e/checkout-06d3c512
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_failed.py .                                                   [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.05s ===============================
== build: completed
');
INSERT INTO public.logs VALUES (62, 8, 1798283448.659156, '== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (63, 9, 1798283449.372029, '== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (64, 9, 1798283450.498713, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO public.logs VALUES (66, 9, 1798283452.476597, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/9-6f28d5db/checkout-f19b33a3
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_repairing.py .                                                [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.07s ===============================
== build: completed
');
INSERT INTO public.logs VALUES (67, 9, 1798283453.53529, '== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
');
INSERT INTO public.logs VALUES (72, 11, 1798283458.668343, '== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (25, 4, 1798283421.965089, '$ python -m pytest
============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/4-df4decb3/checkout-5fd657f0
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_review.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.03s ===============================
== build: completed
');
INSERT INTO public.logs VALUES (27, 4, 1798283424.090871, 'diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/4-b6201d69/env-3bcfd519
Resolved in 1ms
Checked in 0.01ms
syntax: passed
$ python -m pytest
');
INSERT INTO public.logs VALUES (30, 4, 1798283425.767665, '== merge
== merge: final_review awaiting_review
');
INSERT INTO public.logs VALUES (31, 5, 1798283426.309465, '== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (36, 6, 1798283429.749718, '$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/6-bc73d51c/env-16390f07
Resolved in 5ms
Checked in 0.02ms
$ python -m pytest
');
INSERT INTO public.logs VALUES (38, 6, 1798283430.897162, '== build: completed
');
INSERT INTO public.logs VALUES (39, 6, 1798283432.185427, '== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
');
INSERT INTO public.logs VALUES (41, 6, 1798283434.209298, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-1ca649d6/checkout-200f152c
configfile: pyproject.toml
plugins: fleet-probe-1
');
INSERT INTO public.logs VALUES (42, 6, 1798283434.957806, 'collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.13s ===============================
tests: passed
check AC-1: failed
  check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
verdict: fail. 0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
rejected: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
== verify: rejected handback
');
INSERT INTO public.logs VALUES (43, 6, 1798283436.023585, '== repair
scripted works as fixer at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
');
INSERT INTO public.logs VALUES (45, 6, 1798283437.299399, '== repair: completed
');
INSERT INTO public.logs VALUES (46, 6, 1798283438.449088, '== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/6-b5b0ea3d/env-e67fd008
Resolved in 11ms
Checked in 0.01ms
');
INSERT INTO public.logs VALUES (50, 6, 1798283442.842675, '== verify: rejected forever_loop
');
INSERT INTO public.logs VALUES (51, 6, 1798283442.898127, 'notification: forever_loop: The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
');
INSERT INTO public.logs VALUES (52, 7, 1798283444.179165, '== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO public.logs VALUES (53, 7, 1798283445.425304, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO public.logs VALUES (55, 7, 1798283447.469411, 'Using Python 3.11.7 environment at: @ROOT@/home/work/7-5cea2c4e/env-85021b09
Resolved in 7ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO public.logs VALUES (57, 7, 1798283447.984195, '== verify
== verify: recovering internal_error
');
INSERT INTO public.logs VALUES (58, 7, 1798283448.046095, '== verify
== verify: recovering internal_error
');
INSERT INTO public.logs VALUES (59, 7, 1798283448.096519, '== verify
== verify: recovering internal_error
');
INSERT INTO public.logs VALUES (60, 7, 1798283448.166538, '== verify
== verify: recovering internal_error
');
INSERT INTO public.logs VALUES (61, 7, 1798283448.176932, 'notification: internal_error: The verify stage was recovered 3 times. Last: RuntimeError("a fault of the fleet''s own")
');
INSERT INTO public.logs VALUES (65, 9, 1798283451.521035, '$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/9-6f28d5db/env-b0d4c716
Resolved in 2ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO public.logs VALUES (68, 9, 1798283454.557246, 'Using Python 3.11.7 environment at: @ROOT@/home/work/9-f76644f8/env-81cda232
Resolved in 13ms
Checked in 0.02ms
syntax: passed
$ python -m pytest
');
INSERT INTO public.logs VALUES (69, 9, 1798283456.576601, '============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/9-f76644f8/checkout-0da13a3b
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_repairing.py .                                                [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.19s ===============================
');
INSERT INTO public.logs VALUES (70, 9, 1798283457.299682, 'tests: passed
check AC-1: failed
  check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
verdict: fail. 0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
rejected: check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
== verify: rejected handback
');
INSERT INTO public.logs VALUES (71, 9, 1798283457.509134, '== repair
== repair: recovering internal_error
');
INSERT INTO public.logs VALUES (73, 11, 1798283459.982543, '== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO public.logs VALUES (74, 11, 1798283460.358698, 'notification: provider_crashed: Provider ''scripted'' crashed (exited with status 3). Check it with `fleet doctor`, or add another provider to fleet.toml.
');
INSERT INTO public.logs VALUES (75, 11, 1798283461.023844, 'Provider ''scripted'' crashed (exited with status 3). Check it with `fleet doctor`, or add another provider to fleet.toml.
Trying scripted again in 1 s
');
INSERT INTO public.logs VALUES (76, 11, 1798283462.067699, 'scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO public.outbox VALUES (1, 2, 'no_worker', 'item 2 0 no_worker', 'log', '{"title": "Fleet: blocked: no_worker", "body": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge"}', 0, NULL, 1798283419.588062);
INSERT INTO public.outbox VALUES (2, 5, 'ambiguous_intent', 'item 5 0 ambiguous_intent', 'log', '{"title": "Fleet: asked: ambiguous_intent", "body": "Which number?"}', 0, NULL, 1798283427.058691);
INSERT INTO public.outbox VALUES (3, 6, 'forever_loop', 'item 6 0 forever_loop', 'log', '{"title": "Fleet: looping: forever_loop", "body": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}', 0, NULL, 1798283442.897041);
INSERT INTO public.outbox VALUES (4, 7, 'internal_error', 'item 7 0 internal_error', 'log', '{"title": "Fleet: failed: internal_error", "body": "The verify stage was recovered 3 times. Last: RuntimeError(\"a fault of the fleet''s own\")"}', 0, NULL, 1798283448.172081);
INSERT INTO public.outbox VALUES (5, 11, 'provider_crashed', 'wave wave-20261226-111057-9aacef 0 provider_crashed scripted', 'log', '{"title": "Fleet: building: provider_crashed", "body": "Provider ''scripted'' crashed (exited with status 3). Check it with `fleet doctor`, or add another provider to fleet.toml."}', 0, NULL, 1798283460.350945);
INSERT INTO public.verifications VALUES (1, 1, 'e1d1dc8022641ead0933ecd9bad7693136305368', true, '{"verdict": "pass", "commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "tree": "e1d1dc8022641ead0933ecd9bad7693136305368", "findings": [], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-1", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "passed", "ran": ["python -m pytest", "the check of AC-1"], "evidence": "No finding: unit, check."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "merged.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "passed"}]}, "conformance": {"status": "pass", "reasons": [], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "pass", "detail": "ran and passed: pytest"}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/merged/1/1-e5bae4f5/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/merged/1/1-e5bae4f5/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/merged/1/1-e5bae4f5/lanes/04-syntax.log", "@ROOT@/home/artifacts/merged/1/1-e5bae4f5/lanes/06-tests.log", "@ROOT@/home/artifacts/merged/1/1-e5bae4f5/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/merged/1/1-e5bae4f5/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO public.verifications VALUES (2, 2, '41d5af63dc15fa2b761b1ecb7bb4c95e6f3a65f4', true, '{"verdict": "pass", "commit": "b96f62500172d5f205e5fc4e78dd04c54db3984b", "tree": "41d5af63dc15fa2b761b1ecb7bb4c95e6f3a65f4", "findings": [], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-1", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "passed", "ran": ["python -m pytest", "the check of AC-1"], "evidence": "No finding: unit, check."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "blocked.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "passed"}]}, "conformance": {"status": "pass", "reasons": [], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "pass", "detail": "ran and passed: pytest"}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/blocked/2/2-b88a8000/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/blocked/2/2-b88a8000/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/blocked/2/2-b88a8000/lanes/04-syntax.log", "@ROOT@/home/artifacts/blocked/2/2-b88a8000/lanes/06-tests.log", "@ROOT@/home/artifacts/blocked/2/2-b88a8000/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/blocked/2/2-b88a8000/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO public.verifications VALUES (3, 4, 'ab03a3c84b87bd8cb2165f7002c5ffef0785ba03', true, '{"verdict": "pass", "commit": "633315f8e9a3427665b041eb60e13fa4507a5f39", "tree": "ab03a3c84b87bd8cb2165f7002c5ffef0785ba03", "findings": [], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-1", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "passed", "ran": ["python -m pytest", "the acceptance test of AC-2", "the check of AC-1"], "evidence": "No finding: unit, acceptance, check."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "2 of 2 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "review.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "passed"}, {"ac_id": "AC-2", "ac_text": "The answer is even", "tests": ["the acceptance test of AC-2"], "val_level": "VAL-1", "status": "passed"}]}, "conformance": {"status": "pass", "reasons": [], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "pass", "detail": "ran and passed: pytest"}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/review/4/4-b6201d69/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/review/4/4-b6201d69/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/review/4/4-b6201d69/lanes/04-syntax.log", "@ROOT@/home/artifacts/review/4/4-b6201d69/lanes/06-tests.log", "@ROOT@/home/artifacts/review/4/4-b6201d69/lanes/07-acceptance-ac-2.log", "@ROOT@/home/artifacts/review/4/4-b6201d69/lanes/08-check-ac-1.log", "@ROOT@/home/artifacts/review/4/4-b6201d69/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO public.verifications VALUES (4, 6, '0f4d882704f4ddfb06cfa117221c8c6b65b84c41', false, '{"verdict": "fail", "commit": "d7ed222be26ae116b4e37df767c95dc8299d8345", "tree": "0f4d882704f4ddfb06cfa117221c8c6b65b84c41", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "looping.ANSWER == 42", "sent": "the brief''s check", "expected": "looping.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-0", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "failed", "ran": ["python -m pytest", "the check of AC-1"], "reason": "Failed: check:check_failed:AC-1."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "looping.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "failed", "reason": "check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}]}, "conformance": {"status": "fail", "reasons": ["declared_but_not_executed: no level that passed ran pytest"], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "fail", "detail": "no level that passed ran pytest", "missing": ["pytest"]}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/looping/6/6-1ca649d6/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/looping/6/6-1ca649d6/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/looping/6/6-1ca649d6/lanes/04-syntax.log", "@ROOT@/home/artifacts/looping/6/6-1ca649d6/lanes/06-tests.log", "@ROOT@/home/artifacts/looping/6/6-1ca649d6/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/looping/6/6-1ca649d6/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO public.verifications VALUES (5, 6, '573d5b7f225f5a311b503a5198c21d92fa037fc6', false, '{"verdict": "fail", "commit": "ca724b91ecdbe2740c92dc23c20703e80f6af313", "tree": "573d5b7f225f5a311b503a5198c21d92fa037fc6", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "looping.ANSWER == 42", "sent": "the brief''s check", "expected": "looping.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-0", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "failed", "ran": ["python -m pytest", "the check of AC-1"], "reason": "Failed: check:check_failed:AC-1."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "looping.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "failed", "reason": "check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}]}, "conformance": {"status": "fail", "reasons": ["declared_but_not_executed: no level that passed ran pytest"], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "fail", "detail": "no level that passed ran pytest", "missing": ["pytest"]}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/looping/6/6-b5b0ea3d/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/looping/6/6-b5b0ea3d/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/looping/6/6-b5b0ea3d/lanes/04-syntax.log", "@ROOT@/home/artifacts/looping/6/6-b5b0ea3d/lanes/06-tests.log", "@ROOT@/home/artifacts/looping/6/6-b5b0ea3d/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/looping/6/6-b5b0ea3d/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO public.verifications VALUES (6, 9, '42bd6295a9b31fb8b983e942c7522875a2301aa7', false, '{"verdict": "fail", "commit": "7cc62addcb76092a8420ebfe9e1c24e92db91017", "tree": "42bd6295a9b31fb8b983e942c7522875a2301aa7", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "repairing.ANSWER == 42", "sent": "the brief''s check", "expected": "repairing.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-0", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "failed", "ran": ["python -m pytest", "the check of AC-1"], "reason": "Failed: check:check_failed:AC-1."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "repairing.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "failed", "reason": "check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}]}, "conformance": {"status": "fail", "reasons": ["declared_but_not_executed: no level that passed ran pytest"], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "fail", "detail": "no level that passed ran pytest", "missing": ["pytest"]}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/repairing/9/9-f76644f8/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/repairing/9/9-f76644f8/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/repairing/9/9-f76644f8/lanes/04-syntax.log", "@ROOT@/home/artifacts/repairing/9/9-f76644f8/lanes/06-tests.log", "@ROOT@/home/artifacts/repairing/9/9-f76644f8/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/repairing/9/9-f76644f8/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO public.wave_items VALUES ('wave-20261226-111000-0f4d30', 1);
INSERT INTO public.wave_items VALUES ('wave-20261226-111009-211f9a', 2);
INSERT INTO public.wave_items VALUES ('wave-20261226-111019-6e814f', 3);
INSERT INTO public.wave_items VALUES ('wave-20261226-111019-477582', 4);
INSERT INTO public.wave_items VALUES ('wave-20261226-111025-35c697', 5);
INSERT INTO public.wave_items VALUES ('wave-20261226-111027-9d0224', 6);
INSERT INTO public.wave_items VALUES ('wave-20261226-111043-b25cb8', 7);
INSERT INTO public.wave_items VALUES ('wave-20261226-111048-51a52e', 8);
INSERT INTO public.wave_items VALUES ('wave-20261226-111048-85c1fb', 9);
INSERT INTO public.wave_items VALUES ('wave-20261226-111057-05f7ad', 10);
INSERT INTO public.wave_items VALUES ('wave-20261226-111057-9aacef', 11);
INSERT INTO public.wave_items VALUES ('wave-20261226-111058-63ed6b', 12);
INSERT INTO public.waves VALUES ('wave-20261226-111000-0f4d30', 1798283400.255222, 1798283409.785058, '{"spec_id": "wave-20261226-111000-0f4d30", "terminal_status": "final_review", "completed": [{"task_id": "merged", "title": "merged", "state": "merged", "reason": null, "detail": null, "repo": "@ROOT@/kit.git", "branch": "main", "commit": "eba139c0180e112d63d1e49e1e8dd19fb0a28e19", "claim": "1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "sandbox": "bubblewrap", "notes": ["The tests run 1 of 1 changed lines (100%)."]}], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [], "notifications_sent": []}');
INSERT INTO public.waves VALUES ('wave-20261226-111009-211f9a', 1798283409.912329, 1798283419.617029, '{"spec_id": "wave-20261226-111009-211f9a", "terminal_status": "human_required", "completed": [], "blocked_environment": [{"task_id": "blocked", "title": "blocked", "state": "blocked_environment", "reason": "no_worker", "detail": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge"}], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "blocked", "title": "blocked", "state": "blocked_environment", "reason": "no_worker", "detail": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge", "action": "Fix what is named, then `fleet retry blocked`."}], "notifications_sent": [{"task_id": "blocked", "cause": "no_worker", "channel": "log"}]}');
INSERT INTO public.waves VALUES ('wave-20261226-111019-6e814f', 1798283419.215045, 1798283419.629355, '{"spec_id": "wave-20261226-111019-6e814f", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [{"task_id": "skipped", "title": "skipped", "state": "skipped", "reason": "dependency_not_delivered", "detail": "It follows work that was not delivered: blocked is blocked_environment."}], "coding_failures": [], "human_actions_needed": [], "notifications_sent": []}');
INSERT INTO public.waves VALUES ('wave-20261226-111019-477582', 1798283419.8342, 1798283425.818472, '{"spec_id": "wave-20261226-111019-477582", "terminal_status": "final_review", "completed": [{"task_id": "review", "title": "review", "state": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it.", "repo": "@ROOT@/kit.git", "branch": "fleet/review-4-df4decb3", "commit": "633315f8e9a3427665b041eb60e13fa4507a5f39", "claim": "2 of 2 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "sandbox": "bubblewrap", "notes": ["The tests run 1 of 1 changed lines (100%)."]}], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "review", "title": "review", "state": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it.", "action": "Review branch fleet/review-4-df4decb3. Then `fleet approve review`."}], "notifications_sent": []}');
INSERT INTO public.waves VALUES ('wave-20261226-111025-35c697', 1798283425.842216, 1798283427.117204, '{"spec_id": "wave-20261226-111025-35c697", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "asked", "title": "asked", "state": "human_required", "reason": "ambiguous_intent", "detail": "Which number?", "action": "Reply with `fleet answer asked \"...\"`, or edit the brief."}], "notifications_sent": [{"task_id": "asked", "cause": "ambiguous_intent", "channel": "log"}]}');
INSERT INTO public.waves VALUES ('wave-20261226-111027-9d0224', 1798283427.149979, 1798283442.973158, '{"spec_id": "wave-20261226-111027-9d0224", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [{"task_id": "looping", "title": "looping", "state": "human_required", "reason": "forever_loop", "detail": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "attempts": 2, "signature": "check:check_failed:AC-1"}], "human_actions_needed": [{"task_id": "looping", "title": "looping", "state": "human_required", "reason": "forever_loop", "detail": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "action": "Give a hint with `fleet answer looping \"...\"`, or change agents and `fleet retry looping`."}], "notifications_sent": [{"task_id": "looping", "cause": "forever_loop", "channel": "log"}]}');
INSERT INTO public.waves VALUES ('wave-20261226-111043-b25cb8', 1798283443.0423, 1798283448.205681, '{"spec_id": "wave-20261226-111043-b25cb8", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "failed", "title": "failed", "state": "failed", "reason": "internal_error", "detail": "The verify stage was recovered 3 times. Last: RuntimeError(\"a fault of the fleet''s own\")", "action": "Fix what is named, then `fleet retry failed`."}], "notifications_sent": [{"task_id": "failed", "cause": "internal_error", "channel": "log"}]}');
INSERT INTO public.waves VALUES ('wave-20261226-111048-51a52e', 1798283448.214975, 1798283448.721179, '{"spec_id": "wave-20261226-111048-51a52e", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [], "notifications_sent": []}');
INSERT INTO public.waves VALUES ('wave-20261226-111048-85c1fb', 1798283448.729667, NULL, NULL);
INSERT INTO public.waves VALUES ('wave-20261226-111057-05f7ad', 1798283457.623085, NULL, NULL);
INSERT INTO public.waves VALUES ('wave-20261226-111057-9aacef', 1798283457.70285, NULL, NULL);
INSERT INTO public.waves VALUES ('wave-20261226-111058-63ed6b', 1798283458.715112, NULL, NULL);
SELECT pg_catalog.setval('public.attempts_id_seq', 11, true);
SELECT pg_catalog.setval('public.events_id_seq', 34, true);
SELECT pg_catalog.setval('public.items_id_seq', 12, true);
SELECT pg_catalog.setval('public.logs_id_seq', 76, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 5, true);
SELECT pg_catalog.setval('public.verifications_id_seq', 6, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (item_id, after_id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (item_id, kind);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (kind, name);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.landing_slots
    ADD CONSTRAINT landing_slots_item_id_key UNIQUE (item_id);
ALTER TABLE ONLY public.landing_slots
    ADD CONSTRAINT landing_slots_pkey PRIMARY KEY (repo);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT once_a_cause UNIQUE (once, channel);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT one_item_a_revision UNIQUE (key, origin, revision);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.verifications
    ADD CONSTRAINT verification_of_tree UNIQUE (item_id, id, tree, passed);
ALTER TABLE ONLY public.verifications
    ADD CONSTRAINT verifications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wave_items
    ADD CONSTRAINT wave_items_pkey PRIMARY KEY (wave_id, item_id);
ALTER TABLE ONLY public.waves
    ADD CONSTRAINT waves_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name);
CREATE INDEX ix_attempts_item_id ON public.attempts USING btree (item_id);
CREATE INDEX ix_attempts_started_at ON public.attempts USING btree (started_at);
CREATE INDEX ix_dependencies_after_id ON public.dependencies USING btree (after_id);
CREATE INDEX ix_events_item_id ON public.events USING btree (item_id);
CREATE INDEX ix_items_state ON public.items USING btree (state, id);
CREATE INDEX ix_logs_at ON public.logs USING btree (at);
CREATE INDEX ix_logs_item_id ON public.logs USING btree (item_id);
CREATE INDEX ix_outbox_due_at ON public.outbox USING btree (due_at);
CREATE INDEX ix_outbox_item_id ON public.outbox USING btree (item_id);
CREATE INDEX ix_wave_items_item_id ON public.wave_items USING btree (item_id);
CREATE INDEX ix_waves_closed_at ON public.waves USING btree (closed_at);
CREATE INDEX ix_waves_created_at ON public.waves USING btree (created_at);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_after_id_fkey FOREIGN KEY (after_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_wave_id_fkey FOREIGN KEY (wave_id) REFERENCES public.waves(id);
ALTER TABLE ONLY public.landing_slots
    ADD CONSTRAINT landing_slots_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT verification_is_of_this_tree FOREIGN KEY (id, verification_id, tree, verified) REFERENCES public.verifications(item_id, id, tree, passed);
ALTER TABLE ONLY public.wave_items
    ADD CONSTRAINT wave_items_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
ALTER TABLE ONLY public.wave_items
    ADD CONSTRAINT wave_items_wave_id_fkey FOREIGN KEY (wave_id) REFERENCES public.waves(id);
