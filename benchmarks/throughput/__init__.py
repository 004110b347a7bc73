"""Four-step items a second: a bare Celery chain, the engine, and DBOS."""
