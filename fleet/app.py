"""The Celery application: `celery -A fleet.app worker -Q ...`, and beat and Flower likewise."""

from fleet.aifactory import tasks as aifactory
from fleet.cfactory import tasks as cfactory
from fleet.engine.worker import app
from fleet.pfactory import tasks as pfactory
from fleet.tfactory import tasks as tfactory

__all__ = ["aifactory", "app", "cfactory", "pfactory", "tfactory"]
