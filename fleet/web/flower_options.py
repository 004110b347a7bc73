"""Flower runs this file for its options, which keeps the password off its command line."""

from fleet.settings import load_settings
from fleet.web.access import FLOWER_USER, token_of

basic_auth = [f"{FLOWER_USER}:{token_of(load_settings())}"]
tasks_columns = "name,args,state,received,runtime,worker,uuid"
max_tasks = 20_000
purge_offline_workers = 300
