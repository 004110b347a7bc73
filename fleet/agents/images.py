"""Gives the brief's images to an agent, whatever its role."""

import base64
from collections.abc import Sequence
from dataclasses import replace

from fleet.agents.provider import Assignment
from fleet.domain.brief import Image
from fleet.sandbox.executor import Executor


def with_images(executor: Executor, assignment: Assignment, images: Sequence[Image]) -> Assignment:
    """They lie outside the checkout, so none is committed by accident."""
    if not images:
        return assignment
    folder, files = executor.folder("images"), []
    lines = ["", "## The brief's images", "They are part of the brief: look at each."]
    for number, image in enumerate(images, 1):
        if image.data:
            file = folder / f"image-{number}.{image.suffix}"
            file.write_bytes(base64.b64decode(image.data))
            files.append(file)
            lines.append(f"- {image.link}: {file}")
        else:
            lines.append(f"- {image.link} could not be read. Do not guess what it shows.")
    prompt = assignment.prompt + "\n".join(lines) + "\n"
    return replace(assignment, prompt=prompt, readable=[*assignment.readable, folder], images=files)
