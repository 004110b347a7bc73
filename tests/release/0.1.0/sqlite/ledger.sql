BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE attempts (
	id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	retry INTEGER NOT NULL, 
	role TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	tier INTEGER NOT NULL, 
	outcome TEXT, 
	detail TEXT NOT NULL, 
	signature TEXT, 
	verdict TEXT, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	cost_usd DOUBLE, 
	model TEXT, 
	started_at DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(item_id) REFERENCES items (id)
);
INSERT INTO "attempts" VALUES(1,1,0,'coder','scripted',1,'done','',NULL,'passed',0,0,NULL,NULL,1.79828334817398643495e+09);
INSERT INTO "attempts" VALUES(2,2,0,'coder','scripted',1,'done','',NULL,'passed',0,0,NULL,NULL,1.79828335768099570272e+09);
INSERT INTO "attempts" VALUES(3,4,0,'coder','scripted',1,'done','',NULL,'passed',0,0,NULL,NULL,1.79828336429399538039e+09);
INSERT INTO "attempts" VALUES(4,4,0,'tester','scripted',1,'done','',NULL,NULL,0,0,NULL,NULL,1.79828336742900156972e+09);
INSERT INTO "attempts" VALUES(5,5,0,'coder','scripted',1,'impossible','Which number?',NULL,NULL,0,0,NULL,NULL,1.79828337444698810581e+09);
INSERT INTO "attempts" VALUES(6,6,0,'coder','scripted',1,'done','','check:check_failed:AC-1','normal_progress',0,0,NULL,NULL,1.79828337559500026705e+09);
INSERT INTO "attempts" VALUES(7,6,0,'fixer','scripted',1,'done','','check:check_failed:AC-1','forever_loop',0,0,NULL,NULL,1.79828338201898479467e+09);
INSERT INTO "attempts" VALUES(8,7,0,'coder','scripted',1,'done','',NULL,NULL,0,0,NULL,NULL,1.79828338838201618192e+09);
INSERT INTO "attempts" VALUES(9,9,0,'coder','scripted',1,'done','','check:check_failed:AC-1','normal_progress',0,0,NULL,NULL,1.79828339179201579086e+09);
INSERT INTO "attempts" VALUES(10,11,0,'coder','scripted',1,'crashed','exited with status 3',NULL,NULL,0,0,NULL,NULL,1.79828339694298362729e+09);
INSERT INTO "attempts" VALUES(11,11,0,'coder','scripted',1,NULL,'',NULL,NULL,0,0,NULL,NULL,1.79828339843000030518e+09);
CREATE TABLE dependencies (
	item_id INTEGER NOT NULL, 
	after_id INTEGER NOT NULL, 
	PRIMARY KEY (item_id, after_id), 
	FOREIGN KEY(after_id) REFERENCES items (id), 
	FOREIGN KEY(item_id) REFERENCES items (id)
);
INSERT INTO "dependencies" VALUES(3,2);
INSERT INTO "dependencies" VALUES(12,11);
CREATE TABLE documents (
	item_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	PRIMARY KEY (item_id, kind), 
	FOREIGN KEY(item_id) REFERENCES items (id)
);
INSERT INTO "documents" VALUES(1,'Brief','{"title": "merged", "text": "", "key": "merged", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "merged.ANSWER == 42", "check": "python -c \"from merged import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(1,'Contract','{"contract_version": "2", "correlation_key": "merged", "feature": "merged", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "e2084c0ab06ff0cb2a707a2d943ec0077da42645"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "merged.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from merged import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "merged", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "merged.ANSWER == 42"}]}], "final_acceptance": ["merged.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:07+00:00", "plan_contract_version": "2", "signature": "0075d5f4b9e19f8af00d0dfed1d85aa040de698a32c675989c0848cb25b175b0"}}');
INSERT INTO "documents" VALUES(1,'Proposal','{"commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "digest": "", "shown_at": 1.0, "watched": false, "was_red": [], "closure_reported": false}');
INSERT INTO "documents" VALUES(2,'Brief','{"title": "blocked", "text": "", "key": "blocked", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "blocked.ANSWER == 42", "check": "python -c \"from blocked import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(2,'Contract','{"contract_version": "2", "correlation_key": "blocked", "feature": "blocked", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "blocked.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from blocked import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "blocked", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "blocked.ANSWER == 42"}]}], "final_acceptance": ["blocked.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:17+00:00", "plan_contract_version": "2", "signature": "44271dc9f4431c9efc6b2f2f2a18a76cbd8b38fb8c9b6f8586c87301fd4bf4f2"}}');
INSERT INTO "documents" VALUES(3,'Brief','{"title": "skipped", "text": "", "key": "skipped", "repo": "@ROOT@/kit.git", "after": ["blocked"], "commands": {}, "criteria": [{"text": "skipped.ANSWER == 42", "check": "python -c \"from skipped import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(4,'Brief','{"title": "review", "text": "", "key": "review", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "review.ANSWER == 42", "check": "python -c \"from review import ANSWER; assert ANSWER == 42\"", "journey": []}, {"text": "The answer is even", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(4,'Contract','{"contract_version": "2", "correlation_key": "review", "feature": "review", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "review.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from review import ANSWER; assert ANSWER == 42\"", "journey": []}, {"id": "AC-2", "text": "The answer is even", "source": "brief", "lane": "acceptance", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "review", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "review.ANSWER == 42"}, {"id": "AC-2", "description": "The answer is even"}]}], "final_acceptance": ["review.ANSWER == 42", "The answer is even"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:24+00:00", "plan_contract_version": "2", "signature": "79d75ea3a7e76801900b6c74f5812e1a70958c84e58a059c375e729680b68470"}}');
INSERT INTO "documents" VALUES(4,'Acceptance','{"base_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "tests": [{"criterion": "AC-2", "behaviour": "new", "input": "review.ANSWER", "expected": "an even number", "files": {}, "command": "python -c \"import review; assert review.ANSWER % 2 == 0\"", "after_restart": "", "journey": []}], "untested": {}, "reexamined": {}}');
INSERT INTO "documents" VALUES(5,'Brief','{"title": "asked", "text": "", "key": "asked", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "asked.ANSWER == 42", "check": "python -c \"from asked import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(5,'Contract','{"contract_version": "2", "correlation_key": "asked", "feature": "asked", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "asked.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from asked import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "asked", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "asked.ANSWER == 42"}]}], "final_acceptance": ["asked.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:34+00:00", "plan_contract_version": "2", "signature": "7cd2c60d588adf6f42219484d9d0e3810ae84f79b4649c5fd9a4d65c3f18e32a"}}');
INSERT INTO "documents" VALUES(6,'Brief','{"title": "looping", "text": "", "key": "looping", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "looping.ANSWER == 42", "check": "python -c \"from looping import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(6,'Contract','{"contract_version": "2", "correlation_key": "looping", "feature": "looping", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "looping.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from looping import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "looping", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "looping.ANSWER == 42"}]}], "final_acceptance": ["looping.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:35+00:00", "plan_contract_version": "2", "signature": "e2c8ebd22b3c4bf4338c5fa31a7e567e8826618609b6ed78642e84ca2031ea6e"}}');
INSERT INTO "documents" VALUES(6,'Handback','{"correlation_key": "looping", "commit": "78936d0519e54fd69d6a2788b7b2e966c616ae43", "source": "tfactory", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "looping.ANSWER == 42", "sent": "the brief''s check", "expected": "looping.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}]}');
INSERT INTO "documents" VALUES(6,'Rejections','{"rounds": [["check:check_failed:AC-1"], ["check:check_failed:AC-1"]]}');
INSERT INTO "documents" VALUES(6,'Disputes','{"raised": []}');
INSERT INTO "documents" VALUES(7,'Brief','{"title": "failed", "text": "", "key": "failed", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "failed.ANSWER == 42", "check": "python -c \"from failed import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(7,'Contract','{"contract_version": "2", "correlation_key": "failed", "feature": "failed", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "failed.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from failed import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "failed", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "failed.ANSWER == 42"}]}], "final_acceptance": ["failed.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:48+00:00", "plan_contract_version": "2", "signature": "3faf4894fe77240c5fc72229f553892195047cb47dcc895c62c934fd3e37e249"}}');
INSERT INTO "documents" VALUES(8,'Brief','{"title": "cancelled", "text": "", "key": "cancelled", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "cancelled.ANSWER == 42", "check": "python -c \"from cancelled import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(8,'Contract','{"contract_version": "2", "correlation_key": "cancelled", "feature": "cancelled", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "cancelled.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from cancelled import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "cancelled", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "cancelled.ANSWER == 42"}]}], "final_acceptance": ["cancelled.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:51+00:00", "plan_contract_version": "2", "signature": "b57ece8cc2471c77f976ef7223012dd274fef719cc35b3b4885c9880fed4490e"}}');
INSERT INTO "documents" VALUES(9,'Brief','{"title": "repairing", "text": "", "key": "repairing", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "repairing.ANSWER == 42", "check": "python -c \"from repairing import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(9,'Contract','{"contract_version": "2", "correlation_key": "repairing", "feature": "repairing", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "repairing.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from repairing import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "repairing", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "repairing.ANSWER == 42"}]}], "final_acceptance": ["repairing.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:51+00:00", "plan_contract_version": "2", "signature": "95463304ebf146b78b30188cfd36335523c89cae923eec465423eda42c99c7a6"}}');
INSERT INTO "documents" VALUES(9,'Handback','{"correlation_key": "repairing", "commit": "02fe425e71f209970d6081dbd1a38dd836143bef", "source": "tfactory", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "repairing.ANSWER == 42", "sent": "the brief''s check", "expected": "repairing.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}]}');
INSERT INTO "documents" VALUES(9,'Rejections','{"rounds": [["check:check_failed:AC-1"]]}');
INSERT INTO "documents" VALUES(10,'Brief','{"title": "A new project", "text": "Do it.", "key": "queued", "after": [], "commands": {}, "criteria": [], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(11,'Brief','{"title": "building", "text": "", "key": "building", "repo": "@ROOT@/kit.git", "after": [], "commands": {}, "criteria": [{"text": "building.ANSWER == 42", "check": "python -c \"from building import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
INSERT INTO "documents" VALUES(11,'Contract','{"contract_version": "2", "correlation_key": "building", "feature": "building", "workflow_type": "feature", "change_mode": "modify", "provenance": {"source": "pfactory", "base_ref": "main", "baseline_commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}, "intent": "", "prose_verified": true, "criteria": [{"id": "AC-1", "text": "building.ANSWER == 42", "source": "brief", "lane": "check", "check": "python -c \"from building import ANSWER; assert ANSWER == 42\"", "journey": []}], "commands": {}, "changes_tests": [], "readiness": [{"check": "usable_intent", "status": "pass", "detail": "The brief gives something to verify."}, {"check": "ui_in_browser", "status": "pass", "detail": "No UI criterion is outside the browser lane."}, {"check": "provable", "status": "pass", "detail": "Every criterion has a probe, check, journey or tester."}, {"check": "prose_covered", "status": "pass", "detail": "No prose is left without criteria."}], "phases": [{"phase": 1, "name": "building", "type": "implementation", "subtasks": [{"id": "AC-1", "description": "building.ANSWER == 42"}]}], "final_acceptance": ["building.ANSWER == 42"], "required_commands": ["uv", "python", "pytest"], "environment": {"language": "python", "build_commands": ["uv pip install -r pyproject.toml"], "verify_commands": ["python -m pytest"]}, "tfactory": {"lanes": ["unit", "integration"], "frameworks": {"unit": "pytest"}, "coverage_target": 0.8}, "epic_context": {"house_standards": {"available": true, "sources": [{"source": "baseline", "kind": "conventions", "conventions": {"test_layout": "tests/", "test_tools": ["pytest"]}, "content_hash": "sha256:7c36733782be7f737b6659391a9127cf0c955894740276b00ab73261cb57e9e0"}], "error": null}}, "approval": {"approved_by": "pfactory", "approval_timestamp": "2026-12-26T11:09:56+00:00", "plan_contract_version": "2", "signature": "cd12c4fc535920cb5f1e147a058aeb6ca1be1dd75506989a9a362c9e27e52f8a"}}');
INSERT INTO "documents" VALUES(12,'Brief','{"title": "waiting", "text": "", "key": "waiting", "repo": "@ROOT@/kit.git", "after": ["building"], "commands": {}, "criteria": [{"text": "waiting.ANSWER == 42", "check": "python -c \"from waiting import ANSWER; assert ANSWER == 42\"", "journey": []}], "changes_tests": [], "refactor": false, "waivers": [], "catalog": []}');
CREATE TABLE events (
	id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	body JSON NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(item_id) REFERENCES items (id)
);
INSERT INTO "events" VALUES(1,1,'{"id": "4c7f7238-96c7-4b9c-a06a-a60ad0a0ad6a", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:07.599980Z", "correlation_key": "merged", "service": "pfactory", "task_id": "1", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(2,1,'{"id": "8e383872-228a-4ea6-ba20-c5e7700619c3", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:10.658986Z", "correlation_key": "merged", "service": "aifactory", "task_id": "1", "phase": "build", "status": "completed", "evidence": {"commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0"}}');
INSERT INTO "events" VALUES(3,1,'{"id": "f859a301-6780-4151-8de0-3749c96e1f0a", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:13.575003Z", "correlation_key": "merged", "service": "tfactory", "task_id": "1", "phase": "verify", "status": "completed", "evidence": {"commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "achieved_level": "VAL-1"}}');
INSERT INTO "events" VALUES(4,1,'{"id": "503421f1-4e3a-4940-a144-cc1b48ab994c", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:09:13.913002Z", "correlation_key": "merged", "service": "cfactory", "task_id": "1", "phase": "merge", "status": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it."}');
INSERT INTO "events" VALUES(5,1,'{"id": "838f0f71-74c3-410f-a235-1c0e86d2f08b", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:09:14.593988Z", "correlation_key": "merged", "service": "cfactory", "task_id": "1", "phase": "merge", "status": "merged", "evidence": {"commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "tree": "e1d1dc8022641ead0933ecd9bad7693136305368"}}');
INSERT INTO "events" VALUES(6,2,'{"id": "4bcea030-0f52-4dad-a42b-013f897bcf69", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:17.490009Z", "correlation_key": "blocked", "service": "pfactory", "task_id": "2", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(7,2,'{"id": "36b0d193-05af-45c4-bcb4-6fa267949c72", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:20.142016Z", "correlation_key": "blocked", "service": "aifactory", "task_id": "2", "phase": "build", "status": "completed", "evidence": {"commit": "4b112496599d9dbe0f33de32ac632b8cb061f34c"}}');
INSERT INTO "events" VALUES(8,2,'{"id": "5be73b53-adf4-4915-a838-3e6c74675e0a", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:23.139988Z", "correlation_key": "blocked", "service": "tfactory", "task_id": "2", "phase": "verify", "status": "completed", "evidence": {"commit": "4b112496599d9dbe0f33de32ac632b8cb061f34c", "achieved_level": "VAL-1"}}');
INSERT INTO "events" VALUES(9,2,'{"id": "53644510-806d-4982-ae04-24ab85a1d6eb", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:09:23.451996Z", "correlation_key": "blocked", "service": "cfactory", "task_id": "2", "phase": "merge", "status": "blocked_environment", "reason": "no_worker", "detail": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge"}');
INSERT INTO "events" VALUES(10,3,'{"id": "36ac9d91-fb42-44af-9d3f-d5f44eac702c", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:23.458997Z", "correlation_key": "skipped", "service": "pfactory", "task_id": "3", "phase": "plan", "status": "skipped", "reason": "dependency_not_delivered", "detail": "It follows work that was not delivered: blocked is blocked_environment."}');
INSERT INTO "events" VALUES(11,4,'{"id": "268e8c4f-8bb6-4360-aa85-44f26f5cd268", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:24.134994Z", "correlation_key": "review", "service": "pfactory", "task_id": "4", "phase": "plan", "status": "completed", "evidence": {"criteria": 2}}');
INSERT INTO "events" VALUES(12,4,'{"id": "88aefed0-71e5-448b-8537-c8e4b5300294", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:26.981006Z", "correlation_key": "review", "service": "aifactory", "task_id": "4", "phase": "build", "status": "completed", "evidence": {"commit": "8903abcf3d6243a28c1e8a046310c9f401fa0e96"}}');
INSERT INTO "events" VALUES(13,4,'{"id": "ef292bdb-483e-4bb8-a770-681d107f8863", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:33.321989Z", "correlation_key": "review", "service": "tfactory", "task_id": "4", "phase": "verify", "status": "completed", "evidence": {"commit": "8903abcf3d6243a28c1e8a046310c9f401fa0e96", "achieved_level": "VAL-1"}}');
INSERT INTO "events" VALUES(14,4,'{"id": "47fafe09-77dc-46c9-9e07-08a57bcbbe56", "specversion": "1.0", "source": "/cfactory", "type": "io.factory.cfactory.completion", "time": "2026-12-26T11:09:33.618990Z", "correlation_key": "review", "service": "cfactory", "task_id": "4", "phase": "merge", "status": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it."}');
INSERT INTO "events" VALUES(15,5,'{"id": "c0024664-6c99-445f-a971-6acb9c69f000", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:34.227999Z", "correlation_key": "asked", "service": "pfactory", "task_id": "5", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(16,5,'{"id": "bf720906-0baf-432f-b428-5a49dd11edf3", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:34.878006Z", "correlation_key": "asked", "service": "aifactory", "task_id": "5", "phase": "build", "status": "human_required", "reason": "ambiguous_intent", "detail": "Which number?"}');
INSERT INTO "events" VALUES(17,6,'{"id": "bb2c7b14-1dfd-4df1-ab68-6539f01dfa03", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:35.428998Z", "correlation_key": "looping", "service": "pfactory", "task_id": "6", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(18,6,'{"id": "9f2d078a-cddc-4dc7-a116-0b73408654a2", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:38.320997Z", "correlation_key": "looping", "service": "aifactory", "task_id": "6", "phase": "build", "status": "completed", "evidence": {"commit": "6ce552988e4c57dd4b1dca86abf9002540dfd4cd"}}');
INSERT INTO "events" VALUES(19,6,'{"id": "e1f6667f-2462-441f-987a-4dd95dab099a", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:41.773000Z", "correlation_key": "looping", "service": "tfactory", "task_id": "6", "phase": "verify", "status": "rejected", "reason": "handback", "detail": "check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "evidence": {"signatures": ["check:check_failed:AC-1"], "verdict": "normal_progress"}}');
INSERT INTO "events" VALUES(20,6,'{"id": "4240d1fe-c881-4285-ad3b-91b6b9afe3a4", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:44.738986Z", "correlation_key": "looping", "service": "aifactory", "task_id": "6", "phase": "repair", "status": "completed", "evidence": {"commit": "78936d0519e54fd69d6a2788b7b2e966c616ae43"}}');
INSERT INTO "events" VALUES(21,6,'{"id": "52a10f0f-d971-440b-8916-8daa84151853", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:47.754983Z", "correlation_key": "looping", "service": "tfactory", "task_id": "6", "phase": "verify", "status": "rejected", "reason": "forever_loop", "detail": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "evidence": {"signatures": ["check:check_failed:AC-1"], "verdict": "forever_loop"}}');
INSERT INTO "events" VALUES(22,7,'{"id": "0dca5d07-9b7f-4809-b4c5-c22d12daa4c0", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:48.189018Z", "correlation_key": "failed", "service": "pfactory", "task_id": "7", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(23,7,'{"id": "d069f168-a02b-479b-aa4d-65ca6c11c8dd", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:50.513004Z", "correlation_key": "failed", "service": "aifactory", "task_id": "7", "phase": "build", "status": "completed", "evidence": {"commit": "d69da9c3cc6a9c9dca1b438546809c81adddc4ff"}}');
INSERT INTO "events" VALUES(24,7,'{"id": "bef1f479-6408-495e-be05-65476049e7bd", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:50.537989Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO "events" VALUES(25,7,'{"id": "bed039c2-b5d0-44b8-8c42-5ade01805e7f", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:50.586993Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO "events" VALUES(26,7,'{"id": "6ac90766-bc54-449f-85ab-b11b1c90ed71", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:50.619984Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO "events" VALUES(27,7,'{"id": "df07dac5-66cd-4c79-9915-218b44cbea25", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:50.655993Z", "correlation_key": "failed", "service": "tfactory", "task_id": "7", "phase": "verify", "status": "failed", "reason": "internal_error", "detail": "The verify stage was recovered 3 times. Last: RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO "events" VALUES(28,8,'{"id": "4c18b387-dc1b-46ea-a71d-ff512ff2e4bd", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:51.176006Z", "correlation_key": "cancelled", "service": "pfactory", "task_id": "8", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(29,8,'{"id": "8e9604c2-3ca9-4045-90cf-ed1426aaf472", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:51.185019Z", "correlation_key": "cancelled", "service": "aifactory", "task_id": "8", "phase": "build", "status": "cancelled", "reason": "cancelled_by_user", "detail": "A person cancelled it."}');
INSERT INTO "events" VALUES(30,9,'{"id": "379e3f82-516b-4b66-a0a9-4bd7fbb20717", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:51.559991Z", "correlation_key": "repairing", "service": "pfactory", "task_id": "9", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
INSERT INTO "events" VALUES(31,9,'{"id": "32fe8d74-0505-4ede-a15e-e0b996ccef45", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:54.546014Z", "correlation_key": "repairing", "service": "aifactory", "task_id": "9", "phase": "build", "status": "completed", "evidence": {"commit": "02fe425e71f209970d6081dbd1a38dd836143bef"}}');
INSERT INTO "events" VALUES(32,9,'{"id": "a041c602-011e-4271-8c06-aeeced7abae0", "specversion": "1.0", "source": "/tfactory", "type": "io.factory.tfactory.completion", "time": "2026-12-26T11:09:56.493016Z", "correlation_key": "repairing", "service": "tfactory", "task_id": "9", "phase": "verify", "status": "rejected", "reason": "handback", "detail": "check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "evidence": {"signatures": ["check:check_failed:AC-1"], "verdict": "normal_progress"}}');
INSERT INTO "events" VALUES(33,9,'{"id": "83ffce26-6309-4d25-a26e-f17e26a0dad3", "specversion": "1.0", "source": "/aifactory", "type": "io.factory.aifactory.completion", "time": "2026-12-26T11:09:56.507983Z", "correlation_key": "repairing", "service": "aifactory", "task_id": "9", "phase": "repair", "status": "recovering", "reason": "internal_error", "detail": "RuntimeError(\"a fault of the fleet''s own\")"}');
INSERT INTO "events" VALUES(34,11,'{"id": "833df672-2bd2-40f2-959d-4a4b7d03b0b1", "specversion": "1.0", "source": "/pfactory", "type": "io.factory.pfactory.completion", "time": "2026-12-26T11:09:56.748014Z", "correlation_key": "building", "service": "pfactory", "task_id": "11", "phase": "plan", "status": "completed", "evidence": {"criteria": 1}}');
CREATE TABLE facts (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	body JSON NOT NULL, 
	PRIMARY KEY (kind, name)
);
INSERT INTO "facts" VALUES('Baseline','sha256:b8a39a7bf8a2d2ac5bfb082bf2f0da961f5c594036ddc7579ac6fb3b87525678','{"commit": "e2084c0ab06ff0cb2a707a2d943ec0077da42645", "toolchain": "uv", "command": "python -m pytest", "results": {"tests/test_shared.py::test_limit": "passed", "(the test command)": "passed"}, "red": [], "flaky": [], "notes": []}');
INSERT INTO "facts" VALUES('ProviderHealth','scripted','{"provider": "scripted", "status": "healthy", "detail": "", "checked_at": 1798283398.4260173, "until": 1798284298.4260173}');
INSERT INTO "facts" VALUES('Baseline','sha256:d9571344cf2118c21eff018c795ba0a33ddf83b80c033b150f82c2dbaad108f9','{"commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "toolchain": "uv", "command": "python -m pytest", "results": {"tests/test_merged.py::test_it": "passed", "tests/test_shared.py::test_limit": "passed", "(the test command)": "passed"}, "red": [], "flaky": [], "notes": []}');
INSERT INTO "facts" VALUES('SweepMemory','last','{"at": 1798283363.442984, "served_at": {"pfactory.plan": 1798283363.1749914, "aifactory.build": 1798283363.1749914, "aifactory.repair": 1798283363.1749914, "tfactory.verify": 1798283363.1749914, "cfactory.merge": 1798283363.1749914}}');
CREATE TABLE items (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	latest BOOLEAN NOT NULL, 
	digest TEXT NOT NULL, 
	title TEXT NOT NULL, 
	wave_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	stage TEXT NOT NULL, 
	reason TEXT, 
	detail TEXT, 
	tier INTEGER NOT NULL, 
	repo TEXT NOT NULL, 
	base TEXT, 
	base_commit TEXT, 
	branch TEXT, 
	"commit" TEXT, 
	tree TEXT, 
	verification_id INTEGER, 
	verified BOOLEAN, 
	pull_request TEXT, 
	approved BOOLEAN NOT NULL, 
	cancel_requested BOOLEAN NOT NULL, 
	landing_base TEXT, 
	landing_commit TEXT, 
	lease_token TEXT, 
	holder TEXT, 
	excused BOOLEAN NOT NULL, 
	due_at DOUBLE, 
	deadline DOUBLE, 
	recoveries INTEGER NOT NULL, 
	retries INTEGER NOT NULL, 
	waited_s DOUBLE NOT NULL, 
	created_at DOUBLE NOT NULL, 
	changed_at DOUBLE NOT NULL, 
	active_at DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT running_only_under_a_lease CHECK ((state = 'running') = (lease_token IS NOT NULL)), 
	CONSTRAINT active_only_with_a_deadline CHECK ((state IN ('queued', 'recovering', 'running', 'waiting')) = (due_at IS NOT NULL)), 
	CONSTRAINT no_stop_without_a_reason CHECK (NOT state IN ('blocked_environment', 'cancelled', 'failed', 'final_review', 'human_required', 'skipped', 'waiting') OR coalesce(reason, '') <> ''), 
	CONSTRAINT known_stage CHECK (stage IN ('build', 'merge', 'plan', 'repair', 'verify')), 
	CONSTRAINT merged_awaits_nothing CHECK (state <> 'merged' OR reason IS NULL), 
	CONSTRAINT known_state CHECK (state IN ('blocked_environment', 'cancelled', 'failed', 'final_review', 'human_required', 'merged', 'queued', 'recovering', 'running', 'skipped', 'waiting')), 
	CONSTRAINT delivered_only_when_verified CHECK (NOT state IN ('final_review', 'merged') OR ("commit" IS NOT NULL AND tree IS NOT NULL AND verification_id IS NOT NULL AND verified IS TRUE)), 
	CONSTRAINT verification_is_of_this_tree FOREIGN KEY(id, verification_id, tree, verified) REFERENCES verifications (item_id, id, tree, passed), 
	FOREIGN KEY(wave_id) REFERENCES waves (id), 
	CONSTRAINT one_item_a_revision UNIQUE ("key", origin, revision)
);
INSERT INTO "items" VALUES(1,'merged','@ROOT@/kit.git',1,1,'f566fa6905a5cc5614f48e0043614e3ab5e014b3d2b7a6ecf094f2b9bc25e4ec','merged','wave-20261226-110903-6e1293','merged','merge',NULL,NULL,1,'@ROOT@/kit.git','main','e2084c0ab06ff0cb2a707a2d943ec0077da42645','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','e1d1dc8022641ead0933ecd9bad7693136305368',1,1,NULL,1,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828334366200113299e+09,1.79828335459398770332e+09,1.79828335459398770332e+09);
INSERT INTO "items" VALUES(2,'blocked','@ROOT@/kit.git',1,1,'48beb3705aedb940fd1a25d9150087d9635072038f4f37ffaf63968a5c36b54c','blocked','wave-20261226-110914-fedd17','blocked_environment','merge','no_worker','No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','fleet/blocked-2-d5100286','4b112496599d9dbe0f33de32ac632b8cb061f34c','41d5af63dc15fa2b761b1ecb7bb4c95e6f3a65f4',2,1,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828335461201214789e+09,1.79828336345199632645e+09,1.79828336345199632645e+09);
INSERT INTO "items" VALUES(3,'skipped','@ROOT@/kit.git',1,1,'9bc5913fe4aee181ecfdc5fd7f8fe90c32f5618811dd2cc9d9badb96edbaee1c','skipped','wave-20261226-110923-0dfd50','skipped','plan','dependency_not_delivered','It follows work that was not delivered: blocked is blocked_environment.',1,'@ROOT@/kit.git',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828336314698910714e+09,1.7982833634589970112e+09,1.7982833634589970112e+09);
INSERT INTO "items" VALUES(4,'review','@ROOT@/kit.git',1,1,'8003cefce3e99f9682ff20a333d71310d44584fc19427efabe51560713cc2ba0','review','wave-20261226-110923-c1f590','final_review','merge','awaiting_review','Verified, and waiting for a person to approve it.',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','fleet/review-4-9b225f16','8903abcf3d6243a28c1e8a046310c9f401fa0e96','ab03a3c84b87bd8cb2165f7002c5ffef0785ba03',3,1,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828336369999361044e+09,1.79828337361899018289e+09,1.79828337361899018289e+09);
INSERT INTO "items" VALUES(5,'asked','@ROOT@/kit.git',1,1,'9d47ffe7261f83dab40ff983484a8661ddc655d400ee16517995db4e3e89fef0','asked','wave-20261226-110933-c8ca55','human_required','build','ambiguous_intent','Which number?',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0',NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828337365298724171e+09,1.79828337487800574297e+09,1.79828337487800574297e+09);
INSERT INTO "items" VALUES(6,'looping','@ROOT@/kit.git',1,1,'7703ff610ee29e445ce94903eb11899e3e9fa3337b44b499ca1e9bf420c998fb','looping','wave-20261226-110934-9e1536','human_required','repair','forever_loop','The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','fleet/looping-6-0caeca52','78936d0519e54fd69d6a2788b7b2e966c616ae43','573d5b7f225f5a311b503a5198c21d92fa037fc6',5,0,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828337489498400695e+09,1.7982833877549827099e+09,1.7982833877549827099e+09);
INSERT INTO "items" VALUES(7,'failed','@ROOT@/kit.git',1,1,'f36796e32f796e6496560f17f3305abc36a1c33456721d8b291589b249cb9e3e','failed','wave-20261226-110947-7a7fd0','failed','verify','internal_error','The verify stage was recovered 3 times. Last: RuntimeError("a fault of the fleet''s own")',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','fleet/failed-7-a6734ea7','d69da9c3cc6a9c9dca1b438546809c81adddc4ff',NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,3,0,0.0,1.79828338778101348878e+09,1.79828339065599298479e+09,1.79828339065599298479e+09);
INSERT INTO "items" VALUES(8,'cancelled','@ROOT@/kit.git',1,1,'52009d4e1387095a543eb04f774b9058486a3bba534a367e1886694dd45ddda4','cancelled','wave-20261226-110950-f8a72e','cancelled','build','cancelled_by_user','A person cancelled it.',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0',NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,1.79828339069501900665e+09,1.79828339118501853936e+09,1.79828339118501853936e+09);
INSERT INTO "items" VALUES(9,'repairing','@ROOT@/kit.git',1,1,'8e659c0c01a1de91fe293b8283e426d4a8c11f90e56300e7fd80c65976665f46','repairing','wave-20261226-110951-42e59e','recovering','repair','internal_error','RuntimeError("a fault of the fleet''s own")',1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','fleet/repairing-9-7d2047f1','02fe425e71f209970d6081dbd1a38dd836143bef','42bd6295a9b31fb8b983e942c7522875a2301aa7',6,0,NULL,0,0,NULL,NULL,NULL,NULL,0,1.79828340150798296924e+09,NULL,1,0,0.0,1.79828339119901943208e+09,1.79828339650798296927e+09,1.79828339650798296927e+09);
INSERT INTO "items" VALUES(10,'queued','',1,1,'59296563a6e45ad5f56d4f5f63f80a370eda4cf7628e65f48b2df2f790c1d7ef','A new project','wave-20261226-110956-ac4eec','queued','plan',NULL,NULL,1,'@ROOT@/home/repos/queued.git',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,1.79828340151900672909e+09,NULL,0,0,0.0,1.79828339651900672912e+09,1.79828339651900672912e+09,1.79828339651900672912e+09);
INSERT INTO "items" VALUES(11,'building','@ROOT@/kit.git',1,1,'679c142972f867d829c84cfa5794ec12f2161ee0a1594e54c5f1fa5b1a92879d','building','wave-20261226-110956-1f6bb3','running','build',NULL,NULL,1,'@ROOT@/kit.git','main','9ab585c8117e164580ea4049dbdb7c773435b0d0','fleet/building-11-72dca607','fb761579889eec60e649671855eee488db653eeb',NULL,NULL,NULL,NULL,0,0,NULL,NULL,'72dca60787bc8b71244342807e04f8f9','worker',0,1.798283417828997612e+09,1.79830542081999087333e+09,0,0,0.0,1.79828339653799676887e+09,1.79828339681999087328e+09,1.79828339717602467533e+09);
INSERT INTO "items" VALUES(12,'waiting','@ROOT@/kit.git',1,1,'79a334920452ce4ca8d853a90653b1a8379c9463e88448f943ea05a72253e18b','waiting','wave-20261226-110956-001d55','waiting','plan','dependency','Waiting for building to be delivered.',1,'@ROOT@/kit.git',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,1.79828340175300264362e+09,NULL,0,0,0.0,1.79828339675300264352e+09,1.79828339675300264352e+09,1.79828339675300264352e+09);
CREATE TABLE landing_slots (
	repo TEXT NOT NULL, 
	item_id INTEGER NOT NULL, 
	due_at DOUBLE NOT NULL, 
	PRIMARY KEY (repo), 
	FOREIGN KEY(item_id) REFERENCES items (id), 
	UNIQUE (item_id)
);
CREATE TABLE logs (
	id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(item_id) REFERENCES items (id)
);
INSERT INTO "logs" VALUES(1,1,1.7982833451210155487e+09,'== plan
$ uv pip install -r pyproject.toml
');
INSERT INTO "logs" VALUES(2,1,1.79828334613299965858e+09,'Using Python 3.11.7 environment at: @ROOT@/home/work/1-169224c7/env-c5f7f6c0
Resolved in 1ms
Checked in 0.01ms
$ python -m pytest
============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-169224c7/checkout-1483ee97
configfile: pyproject.toml
plugins: fleet-probe-1
collected 1 item

tests/test_shared.py .                                                   [100%]

============================== 1 passed in 0.04s ===============================
');
INSERT INTO "logs" VALUES(3,1,1.79828334713500595097e+09,'$ python -m pytest
============================= test session starts ==============================
');
INSERT INTO "logs" VALUES(4,1,1.79828334759700298305e+09,'platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-169224c7/checkout-1483ee97
configfile: pyproject.toml
plugins: fleet-probe-1
collected 1 item

tests/test_shared.py .                                                   [100%]

============================== 1 passed in 0.04s ===============================
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(5,1,1.79828334874598073957e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO "logs" VALUES(6,1,1.79828334974798703192e+09,'$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/1-331ab94f/env-f1736f23
Resolved in 9ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(7,1,1.79828335065898609165e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-331ab94f/checkout-51fc746d
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.04s ===============================
== build: completed
');
INSERT INTO "logs" VALUES(8,1,1.79828335195698738101e+09,'== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/1-a388953d/env-72bf115c
Resolved in 14ms
Checked in 0.01ms
syntax: passed
');
INSERT INTO "logs" VALUES(9,1,1798283352.967,'$ python -m pytest
============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/1-a388953d/checkout-0523f0e9
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.04s ===============================
');
INSERT INTO "logs" VALUES(10,1,1.79828335357299137113e+09,'tests: passed
check AC-1: passed
verdict: pass. 1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
== verify: completed
');
INSERT INTO "logs" VALUES(11,1,1.79828335390201807025e+09,'== merge
== merge: final_review awaiting_review
');
INSERT INTO "logs" VALUES(12,1,1.79828335458598136901e+09,'== merge
== merge: merged
');
INSERT INTO "logs" VALUES(13,2,1.79828335580500507356e+09,'== plan
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/2-62792a8b/env-03cf8388
Resolved in 2ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(14,2,1.79828335680801725381e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-62792a8b/checkout-34186873
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.02s ===============================
$ python -m pytest
');
INSERT INTO "logs" VALUES(15,2,1.79828335749000906939e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-62792a8b/checkout-34186873
configfile: pyproject.toml
plugins: fleet-probe-1
collected 2 items

tests/test_merged.py .                                                   [ 50%]
tests/test_shared.py .                                                   [100%]

============================== 2 passed in 0.03s ===============================
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(16,2,1.79828335861400222779e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
');
INSERT INTO "logs" VALUES(17,2,1.79828335962099742891e+09,'Using Python 3.11.7 environment at: @ROOT@/home/work/2-d5100286/env-7647a156
Resolved in 12ms
Checked in 0.02ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(18,2,1.79828336014101052278e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-d5100286/checkout-28368596
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_blocked.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.06s ===============================
== build: completed
');
INSERT INTO "logs" VALUES(19,2,1.79828336122899508473e+09,'== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/2-0adf9ba9/env-f15f0836
Resolved in 7ms
Checked in 0.01ms
');
INSERT INTO "logs" VALUES(20,2,1.79828336223100137712e+09,'syntax: passed
$ python -m pytest
');
INSERT INTO "logs" VALUES(21,2,1.79828336313898277283e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/2-0adf9ba9/checkout-ea78e46c
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_blocked.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.06s ===============================
tests: passed
check AC-1: passed
verdict: pass. 1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
== verify: completed
');
INSERT INTO "logs" VALUES(22,2,1.79828336345799112312e+09,'notification: no_worker: No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge
');
INSERT INTO "logs" VALUES(23,4,1.79828336413398838043e+09,'== plan
signed a contract with 2 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(24,4,1.79828336524800348281e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
');
INSERT INTO "logs" VALUES(25,4,1.79828336626099348069e+09,'Using Python 3.11.7 environment at: @ROOT@/home/work/4-9b225f16/env-adacbadc
Resolved in 1ms
Checked in 0.00ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(26,4,1.79828336698100566858e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/4-9b225f16/checkout-d7b1cb08
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_review.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.05s ===============================
== build: completed
');
INSERT INTO "logs" VALUES(27,4,1.79828336807900810235e+09,'== verify
scripted works as tester at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO "logs" VALUES(28,4,1.79828336908998632432e+09,'$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/4-7aae365d/env-193cee0a
Resolved in 3ms
Checked in 0.00ms
');
INSERT INTO "logs" VALUES(29,4,1.79828337009899330133e+09,'diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/4-7aae365d/env-4a84d876
Resolved in 10ms
Checked in 0.00ms
');
INSERT INTO "logs" VALUES(30,4,1.79828337110699415209e+09,'syntax: passed
$ python -m pytest
');
INSERT INTO "logs" VALUES(31,4,1.79828337210900044435e+09,'============================= test session starts ==============================
');
INSERT INTO "logs" VALUES(32,4,1.79828337311000084879e+09,'platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/4-7aae365d/checkout-3de24088
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_review.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.09s ===============================
tests: passed
acceptance AC-2: passed
check AC-1: passed
verdict: pass. 2 of 2 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
');
INSERT INTO "logs" VALUES(33,4,1.79828337332098340986e+09,'== verify: completed
');
INSERT INTO "logs" VALUES(34,4,1.7982833736179842949e+09,'== merge
== merge: final_review awaiting_review
');
INSERT INTO "logs" VALUES(35,5,1.79828337422699332235e+09,'== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(36,5,1.79828337487800574297e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
Which number?
== build: human_required ambiguous_intent
');
INSERT INTO "logs" VALUES(37,5,1.79828337487901163105e+09,'notification: ambiguous_intent: Which number?
');
INSERT INTO "logs" VALUES(38,6,1.79828337542799258233e+09,'== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(39,6,1.79828337653299570085e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
');
INSERT INTO "logs" VALUES(40,6,1.79828337754200243952e+09,'Using Python 3.11.7 environment at: @ROOT@/home/work/6-57b3bc39/env-b0080472
Resolved in 6ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(41,6,1.79828337832099652291e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-57b3bc39/checkout-12035612
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.05s ===============================
== build: completed
');
INSERT INTO "logs" VALUES(42,6,1.79828337935301661495e+09,'== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/6-81412e25/env-fa6fb7ad
Resolved in 4ms
Checked in 0.01ms
');
INSERT INTO "logs" VALUES(43,6,1.79828338035401701922e+09,'syntax: passed
$ python -m pytest
');
INSERT INTO "logs" VALUES(44,6,1.79828338135598301888e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-81412e25/checkout-ed1274f5
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.12s ===============================
tests: passed
');
INSERT INTO "logs" VALUES(45,6,1.798283381757992506e+09,'check AC-1: failed
  check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
verdict: fail. 0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
rejected: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
== verify: rejected handback
');
INSERT INTO "logs" VALUES(46,6,1.79828338297898769376e+09,'== repair
scripted works as fixer at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO "logs" VALUES(47,6,1.79828338398401141166e+09,'$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/6-0caeca52/env-903af57d
Resolved in 3ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(48,6,1.79828338473898625372e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-0caeca52/checkout-8ecbc3ef
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.05s ===============================
== repair: completed
');
INSERT INTO "logs" VALUES(49,6,1.79828338579301381114e+09,'== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/6-15a503fb/env-92a3a225
Resolved in 2ms
Checked in 0.00ms
');
INSERT INTO "logs" VALUES(50,6,1.79828338680898094179e+09,'syntax: passed
$ python -m pytest
');
INSERT INTO "logs" VALUES(51,6,1.79828338775099968909e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/6-15a503fb/checkout-56eebbed
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_looping.py .                                                  [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.08s ===============================
tests: passed
check AC-1: failed
  check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
verdict: fail. 0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
rejected: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
== verify: rejected forever_loop
');
INSERT INTO "logs" VALUES(52,6,1.7982833877590060234e+09,'notification: forever_loop: The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
');
INSERT INTO "logs" VALUES(53,7,1.7982833881890177727e+09,'== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(54,7,1.79828338921898603442e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
$ uv pip install -r pyproject.toml
');
INSERT INTO "logs" VALUES(55,7,1.79828339023298168185e+09,'Using Python 3.11.7 environment at: @ROOT@/home/work/7-a6734ea7/env-baf5e28c
Resolved in 5ms
Checked in 0.00ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(56,7,1.798283390513004303e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/7-a6734ea7/checkout-4e7ed31c
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_failed.py .                                                   [ 33%]
tests/test_merged.py .                                                   [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.03s ===============================
== build: completed
');
INSERT INTO "logs" VALUES(57,7,1.79828339052700543398e+09,'== verify
== verify: recovering internal_error
');
INSERT INTO "logs" VALUES(58,7,1.79828339058598732943e+09,'== verify
== verify: recovering internal_error
');
INSERT INTO "logs" VALUES(59,7,1.79828339061901855463e+09,'== verify
== verify: recovering internal_error
');
INSERT INTO "logs" VALUES(60,7,1.79828339065498709684e+09,'== verify
== verify: recovering internal_error
');
INSERT INTO "logs" VALUES(61,7,1.79828339066898822782e+09,'notification: internal_error: The verify stage was recovered 3 times. Last: RuntimeError("a fault of the fleet''s own")
');
INSERT INTO "logs" VALUES(62,8,1.79828339117500042914e+09,'== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(63,9,1.79828339155898547169e+09,'== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(64,9,1.79828339264998722079e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
');
INSERT INTO "logs" VALUES(65,9,1.79828339365601682668e+09,'$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/9-7d2047f1/env-5c8af6e5
Resolved in 12ms
Checked in 0.01ms
$ python -m pytest
');
INSERT INTO "logs" VALUES(66,9,1.79828339454601407055e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/9-7d2047f1/checkout-2184f398
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_repairing.py .                                                [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.04s ===============================
== build: completed
');
INSERT INTO "logs" VALUES(67,9,1.79828339565898323061e+09,'== verify
diff gates: passed
conflict markers: passed
$ uv pip install -r pyproject.toml
Using Python 3.11.7 environment at: @ROOT@/home/work/9-13533abb/env-7760057e
Resolved in 1ms
Checked in 0.01ms
syntax: passed
$ python -m pytest
');
INSERT INTO "logs" VALUES(68,9,1.79828339649100446702e+09,'============================= test session starts ==============================
platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
rootdir: @ROOT@/home/work/9-13533abb/checkout-b515e8b0
configfile: pyproject.toml
plugins: fleet-probe-1
collected 3 items

tests/test_merged.py .                                                   [ 33%]
tests/test_repairing.py .                                                [ 66%]
tests/test_shared.py .                                                   [100%]

============================== 3 passed in 0.04s ===============================
tests: passed
check AC-1: failed
  check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
verdict: fail. 0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).
rejected: check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File "<string>", line 1, in <module> AssertionError
== verify: rejected handback
');
INSERT INTO "logs" VALUES(69,9,1.79828339650701737404e+09,'== repair
== repair: recovering internal_error
');
INSERT INTO "logs" VALUES(70,11,1.79828339674700784685e+09,'== plan
signed a contract with 1 criteria
== plan: completed
');
INSERT INTO "logs" VALUES(71,11,1.79828339717500805851e+09,'notification: provider_crashed: Provider ''scripted'' crashed (exited with status 3). Check it with `fleet doctor`, or add another provider to fleet.toml.
');
INSERT INTO "logs" VALUES(72,11,1.79828339783000349999e+09,'== build
scripted works as coder at tier 1
$ @PYTHON@/bin/python -I @FLEET@/fleet/testing/player.py @ROOT@/agent
Provider ''scripted'' crashed (exited with status 3). Check it with `fleet doctor`, or add another provider to fleet.toml.
Trying scripted again in 1 s
');
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	cause TEXT NOT NULL, 
	once TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	body JSON NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DOUBLE, 
	sent_at DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(item_id) REFERENCES items (id), 
	CONSTRAINT once_a_cause UNIQUE (once, channel)
);
INSERT INTO "outbox" VALUES(1,2,'no_worker','item 2 0 no_worker','log','{"title": "Fleet: blocked: no_worker", "body": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge"}',0,NULL,1.79828336345799112312e+09);
INSERT INTO "outbox" VALUES(2,5,'ambiguous_intent','item 5 0 ambiguous_intent','log','{"title": "Fleet: asked: ambiguous_intent", "body": "Which number?"}',0,NULL,1.79828337487901163105e+09);
INSERT INTO "outbox" VALUES(3,6,'forever_loop','item 6 0 forever_loop','log','{"title": "Fleet: looping: forever_loop", "body": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}',0,NULL,1.7982833877590060234e+09);
INSERT INTO "outbox" VALUES(4,7,'internal_error','item 7 0 internal_error','log','{"title": "Fleet: failed: internal_error", "body": "The verify stage was recovered 3 times. Last: RuntimeError(\"a fault of the fleet''s own\")"}',0,NULL,1.79828339066898822782e+09);
INSERT INTO "outbox" VALUES(5,11,'provider_crashed','wave wave-20261226-110956-1f6bb3 0 provider_crashed scripted','log','{"title": "Fleet: building: provider_crashed", "body": "Provider ''scripted'' crashed (exited with status 3). Check it with `fleet doctor`, or add another provider to fleet.toml."}',0,NULL,1.79828339717500805851e+09);
CREATE TABLE verifications (
	id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	tree TEXT NOT NULL, 
	passed BOOLEAN NOT NULL, 
	verdict JSON NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT verification_of_tree UNIQUE (item_id, id, tree, passed)
);
INSERT INTO "verifications" VALUES(1,1,'e1d1dc8022641ead0933ecd9bad7693136305368',1,'{"verdict": "pass", "commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "tree": "e1d1dc8022641ead0933ecd9bad7693136305368", "findings": [], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-1", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "passed", "ran": ["python -m pytest", "the check of AC-1"], "evidence": "No finding: unit, check."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "merged.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "passed"}]}, "conformance": {"status": "pass", "reasons": [], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "pass", "detail": "ran and passed: pytest"}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/merged/1/1-a388953d/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/merged/1/1-a388953d/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/merged/1/1-a388953d/lanes/04-syntax.log", "@ROOT@/home/artifacts/merged/1/1-a388953d/lanes/06-tests.log", "@ROOT@/home/artifacts/merged/1/1-a388953d/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/merged/1/1-a388953d/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO "verifications" VALUES(2,2,'41d5af63dc15fa2b761b1ecb7bb4c95e6f3a65f4',1,'{"verdict": "pass", "commit": "4b112496599d9dbe0f33de32ac632b8cb061f34c", "tree": "41d5af63dc15fa2b761b1ecb7bb4c95e6f3a65f4", "findings": [], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-1", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "passed", "ran": ["python -m pytest", "the check of AC-1"], "evidence": "No finding: unit, check."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "blocked.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "passed"}]}, "conformance": {"status": "pass", "reasons": [], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "pass", "detail": "ran and passed: pytest"}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/blocked/2/2-0adf9ba9/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/blocked/2/2-0adf9ba9/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/blocked/2/2-0adf9ba9/lanes/04-syntax.log", "@ROOT@/home/artifacts/blocked/2/2-0adf9ba9/lanes/06-tests.log", "@ROOT@/home/artifacts/blocked/2/2-0adf9ba9/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/blocked/2/2-0adf9ba9/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO "verifications" VALUES(3,4,'ab03a3c84b87bd8cb2165f7002c5ffef0785ba03',1,'{"verdict": "pass", "commit": "8903abcf3d6243a28c1e8a046310c9f401fa0e96", "tree": "ab03a3c84b87bd8cb2165f7002c5ffef0785ba03", "findings": [], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-1", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "passed", "ran": ["python -m pytest", "the acceptance test of AC-2", "the check of AC-1"], "evidence": "No finding: unit, acceptance, check."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "2 of 2 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "review.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "passed"}, {"ac_id": "AC-2", "ac_text": "The answer is even", "tests": ["the acceptance test of AC-2"], "val_level": "VAL-1", "status": "passed"}]}, "conformance": {"status": "pass", "reasons": [], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "pass", "detail": "ran and passed: pytest"}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/review/4/4-7aae365d/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/review/4/4-7aae365d/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/review/4/4-7aae365d/lanes/04-syntax.log", "@ROOT@/home/artifacts/review/4/4-7aae365d/lanes/06-tests.log", "@ROOT@/home/artifacts/review/4/4-7aae365d/lanes/07-acceptance-ac-2.log", "@ROOT@/home/artifacts/review/4/4-7aae365d/lanes/08-check-ac-1.log", "@ROOT@/home/artifacts/review/4/4-7aae365d/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO "verifications" VALUES(4,6,'0f4d882704f4ddfb06cfa117221c8c6b65b84c41',0,'{"verdict": "fail", "commit": "6ce552988e4c57dd4b1dca86abf9002540dfd4cd", "tree": "0f4d882704f4ddfb06cfa117221c8c6b65b84c41", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "looping.ANSWER == 42", "sent": "the brief''s check", "expected": "looping.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-0", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "failed", "ran": ["python -m pytest", "the check of AC-1"], "reason": "Failed: check:check_failed:AC-1."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "looping.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "failed", "reason": "check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}]}, "conformance": {"status": "fail", "reasons": ["declared_but_not_executed: no level that passed ran pytest"], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "fail", "detail": "no level that passed ran pytest", "missing": ["pytest"]}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/looping/6/6-81412e25/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/looping/6/6-81412e25/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/looping/6/6-81412e25/lanes/04-syntax.log", "@ROOT@/home/artifacts/looping/6/6-81412e25/lanes/06-tests.log", "@ROOT@/home/artifacts/looping/6/6-81412e25/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/looping/6/6-81412e25/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO "verifications" VALUES(5,6,'573d5b7f225f5a311b503a5198c21d92fa037fc6',0,'{"verdict": "fail", "commit": "78936d0519e54fd69d6a2788b7b2e966c616ae43", "tree": "573d5b7f225f5a311b503a5198c21d92fa037fc6", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "looping.ANSWER == 42", "sent": "the brief''s check", "expected": "looping.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-0", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "failed", "ran": ["python -m pytest", "the check of AC-1"], "reason": "Failed: check:check_failed:AC-1."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "looping.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "failed", "reason": "check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}]}, "conformance": {"status": "fail", "reasons": ["declared_but_not_executed: no level that passed ran pytest"], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "fail", "detail": "no level that passed ran pytest", "missing": ["pytest"]}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/looping/6/6-15a503fb/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/looping/6/6-15a503fb/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/looping/6/6-15a503fb/lanes/04-syntax.log", "@ROOT@/home/artifacts/looping/6/6-15a503fb/lanes/06-tests.log", "@ROOT@/home/artifacts/looping/6/6-15a503fb/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/looping/6/6-15a503fb/verdict.json"], "sandbox": "bubblewrap"}');
INSERT INTO "verifications" VALUES(6,9,'42bd6295a9b31fb8b983e942c7522875a2301aa7',0,'{"verdict": "fail", "commit": "02fe425e71f209970d6081dbd1a38dd836143bef", "tree": "42bd6295a9b31fb8b983e942c7522875a2301aa7", "findings": [{"lane": "check", "code": "check_failed", "subject": "AC-1", "criterion_id": "AC-1", "criterion": "repairing.ANSWER == 42", "sent": "the brief''s check", "expected": "repairing.ANSWER == 42", "observed": "exit status 1\nTraceback (most recent call last):\n  File \"<string>\", line 1, in <module>\nAssertionError", "signature": "check:check_failed:AC-1"}], "verification": {"target_level": "VAL-1", "achieved_level": "VAL-0", "levels": [{"level": "VAL-0", "status": "passed", "ran": ["diff gates", "conflict markers", "Python syntax"], "evidence": "No finding: static."}, {"level": "VAL-1", "status": "failed", "ran": ["python -m pytest", "the check of AC-1"], "reason": "Failed: check:check_failed:AC-1."}, {"level": "VAL-2", "status": "not_run", "ran": [], "reason": "There is no service to run."}, {"level": "VAL-3", "status": "not_run", "ran": [], "reason": "The fleet deploys nothing, so nothing ran on a real target."}], "claim": "0 of 1 criteria proven; passed VAL-0 (static checks); failed VAL-1 (tests without a running service); criteria failed: AC-1; not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "traceability": [{"ac_id": "AC-1", "ac_text": "repairing.ANSWER == 42", "tests": ["the check of AC-1"], "val_level": "VAL-1", "status": "failed", "reason": "check:check_failed:AC-1: expected repairing.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError"}]}, "conformance": {"status": "fail", "reasons": ["declared_but_not_executed: no level that passed ran pytest"], "checks": [{"check": "retrieved", "status": "pass", "detail": "hashed sources: 1"}, {"check": "declared", "status": "pass", "detail": "declared: pytest"}, {"check": "waived", "status": "pass", "detail": "no deviations"}, {"check": "executed", "status": "fail", "detail": "no level that passed ran pytest", "missing": ["pytest"]}]}, "notes": ["The tests run 1 of 1 changed lines (100%)."], "artifacts": ["@ROOT@/home/artifacts/repairing/9/9-13533abb/lanes/01-diff-gates.log", "@ROOT@/home/artifacts/repairing/9/9-13533abb/lanes/02-conflict-markers.log", "@ROOT@/home/artifacts/repairing/9/9-13533abb/lanes/04-syntax.log", "@ROOT@/home/artifacts/repairing/9/9-13533abb/lanes/06-tests.log", "@ROOT@/home/artifacts/repairing/9/9-13533abb/lanes/07-check-ac-1.log", "@ROOT@/home/artifacts/repairing/9/9-13533abb/verdict.json"], "sandbox": "bubblewrap"}');
CREATE TABLE wave_items (
	wave_id TEXT NOT NULL, 
	item_id INTEGER NOT NULL, 
	PRIMARY KEY (wave_id, item_id), 
	FOREIGN KEY(item_id) REFERENCES items (id), 
	FOREIGN KEY(wave_id) REFERENCES waves (id)
);
INSERT INTO "wave_items" VALUES('wave-20261226-110903-6e1293',1);
INSERT INTO "wave_items" VALUES('wave-20261226-110914-fedd17',2);
INSERT INTO "wave_items" VALUES('wave-20261226-110923-0dfd50',3);
INSERT INTO "wave_items" VALUES('wave-20261226-110923-c1f590',4);
INSERT INTO "wave_items" VALUES('wave-20261226-110933-c8ca55',5);
INSERT INTO "wave_items" VALUES('wave-20261226-110934-9e1536',6);
INSERT INTO "wave_items" VALUES('wave-20261226-110947-7a7fd0',7);
INSERT INTO "wave_items" VALUES('wave-20261226-110950-f8a72e',8);
INSERT INTO "wave_items" VALUES('wave-20261226-110951-42e59e',9);
INSERT INTO "wave_items" VALUES('wave-20261226-110956-ac4eec',10);
INSERT INTO "wave_items" VALUES('wave-20261226-110956-1f6bb3',11);
INSERT INTO "wave_items" VALUES('wave-20261226-110956-001d55',12);
CREATE TABLE waves (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	closed_at DOUBLE, 
	report JSON, 
	PRIMARY KEY (id)
);
INSERT INTO "waves" VALUES('wave-20261226-110903-6e1293',1.79828334365600633623e+09,1.79828335460601758952e+09,'{"spec_id": "wave-20261226-110903-6e1293", "terminal_status": "final_review", "completed": [{"task_id": "merged", "title": "merged", "state": "merged", "reason": null, "detail": null, "repo": "@ROOT@/kit.git", "branch": "main", "commit": "9ab585c8117e164580ea4049dbdb7c773435b0d0", "claim": "1 of 1 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "sandbox": "bubblewrap", "notes": ["The tests run 1 of 1 changed lines (100%)."]}], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [], "notifications_sent": []}');
INSERT INTO "waves" VALUES('wave-20261226-110914-fedd17',1.79828335461100625993e+09,1.7982833634810044765e+09,'{"spec_id": "wave-20261226-110914-fedd17", "terminal_status": "human_required", "completed": [], "blocked_environment": [{"task_id": "blocked", "title": "blocked", "state": "blocked_environment", "reason": "no_worker", "detail": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge"}], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "blocked", "title": "blocked", "state": "blocked_environment", "reason": "no_worker", "detail": "No worker serves cfactory.merge. Start one: celery -A fleet.app worker -Q cfactory.merge", "action": "Fix what is named, then `fleet retry blocked`."}], "notifications_sent": [{"task_id": "blocked", "cause": "no_worker", "channel": "log"}]}');
INSERT INTO "waves" VALUES('wave-20261226-110923-0dfd50',1.79828336314501762392e+09,1.79828336349701738356e+09,'{"spec_id": "wave-20261226-110923-0dfd50", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [{"task_id": "skipped", "title": "skipped", "state": "skipped", "reason": "dependency_not_delivered", "detail": "It follows work that was not delivered: blocked is blocked_environment."}], "coding_failures": [], "human_actions_needed": [], "notifications_sent": []}');
INSERT INTO "waves" VALUES('wave-20261226-110923-c1f590',1.79828336369999361044e+09,1.79828337364200353627e+09,'{"spec_id": "wave-20261226-110923-c1f590", "terminal_status": "final_review", "completed": [{"task_id": "review", "title": "review", "state": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it.", "repo": "@ROOT@/kit.git", "branch": "fleet/review-4-9b225f16", "commit": "8903abcf3d6243a28c1e8a046310c9f401fa0e96", "claim": "2 of 2 criteria proven; passed VAL-0 (static checks), VAL-1 (tests without a running service); not verified: VAL-2 (checks against the running service), VAL-3 (a real target).", "sandbox": "bubblewrap", "notes": ["The tests run 1 of 1 changed lines (100%)."]}], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "review", "title": "review", "state": "final_review", "reason": "awaiting_review", "detail": "Verified, and waiting for a person to approve it.", "action": "Review branch fleet/review-4-9b225f16. Then `fleet approve review`."}], "notifications_sent": []}');
INSERT INTO "waves" VALUES('wave-20261226-110933-c8ca55',1.79828337365298724171e+09,1.79828337488898944854e+09,'{"spec_id": "wave-20261226-110933-c8ca55", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "asked", "title": "asked", "state": "human_required", "reason": "ambiguous_intent", "detail": "Which number?", "action": "Reply with `fleet answer asked \"...\"`, or edit the brief."}], "notifications_sent": [{"task_id": "asked", "cause": "ambiguous_intent", "channel": "log"}]}');
INSERT INTO "waves" VALUES('wave-20261226-110934-9e1536',1.79828337489498400695e+09,1.79828338777598428725e+09,'{"spec_id": "wave-20261226-110934-9e1536", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [{"task_id": "looping", "title": "looping", "state": "human_required", "reason": "forever_loop", "detail": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "attempts": 2, "signature": "check:check_failed:AC-1"}], "human_actions_needed": [{"task_id": "looping", "title": "looping", "state": "human_required", "reason": "forever_loop", "detail": "The same failure came back, and no stronger tier is left. Last rejection: check:check_failed:AC-1: expected looping.ANSWER == 42; observed exit status 1 Traceback (most recent call last): File \"<string>\", line 1, in <module> AssertionError", "action": "Give a hint with `fleet answer looping \"...\"`, or change agents and `fleet retry looping`."}], "notifications_sent": [{"task_id": "looping", "cause": "forever_loop", "channel": "log"}]}');
INSERT INTO "waves" VALUES('wave-20261226-110947-7a7fd0',1.79828338778000783922e+09,1.79828339069300746915e+09,'{"spec_id": "wave-20261226-110947-7a7fd0", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [{"task_id": "failed", "title": "failed", "state": "failed", "reason": "internal_error", "detail": "The verify stage was recovered 3 times. Last: RuntimeError(\"a fault of the fleet''s own\")", "action": "Fix what is named, then `fleet retry failed`."}], "notifications_sent": [{"task_id": "failed", "cause": "internal_error", "channel": "log"}]}');
INSERT INTO "waves" VALUES('wave-20261226-110950-f8a72e',1.7982833906940131187e+09,1.79828339119700789452e+09,'{"spec_id": "wave-20261226-110950-f8a72e", "terminal_status": "human_required", "completed": [], "blocked_environment": [], "skipped_due_to_deps": [], "coding_failures": [], "human_actions_needed": [], "notifications_sent": []}');
INSERT INTO "waves" VALUES('wave-20261226-110951-42e59e',1.79828339119801378252e+09,NULL,NULL);
INSERT INTO "waves" VALUES('wave-20261226-110956-ac4eec',1.79828339651900672912e+09,NULL,NULL);
INSERT INTO "waves" VALUES('wave-20261226-110956-1f6bb3',1.79828339653699111931e+09,NULL,NULL);
INSERT INTO "waves" VALUES('wave-20261226-110956-001d55',1.79828339675300264352e+09,NULL,NULL);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	queues JSON NOT NULL, 
	concurrency INTEGER NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE INDEX ix_waves_closed_at ON waves (closed_at);
CREATE INDEX ix_waves_created_at ON waves (created_at);
CREATE INDEX ix_items_state ON items (state, id);
CREATE INDEX ix_attempts_item_id ON attempts (item_id);
CREATE INDEX ix_attempts_started_at ON attempts (started_at);
CREATE INDEX ix_dependencies_after_id ON dependencies (after_id);
CREATE INDEX ix_events_item_id ON events (item_id);
CREATE INDEX ix_logs_at ON logs (at);
CREATE INDEX ix_logs_item_id ON logs (item_id);
CREATE INDEX ix_outbox_due_at ON outbox (due_at);
CREATE INDEX ix_outbox_item_id ON outbox (item_id);
CREATE INDEX ix_wave_items_item_id ON wave_items (item_id);
COMMIT;
