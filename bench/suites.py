"""Every suite, by the name that its cases start with."""

from bench.activations import from_python
from bench.activations import suite as activations
from bench.batches import suite as batches
from bench.driver.settings import Suite
from bench.editor import suite as editor
from bench.first_calls import suite as first_calls
from bench.gradbench import suite as gradbench
from bench.jobs import suite as jobs
from bench.kernels import suite as kernels
from bench.language import suite as language
from bench.loops import suite as loops
from bench.models import suite as models
from bench.spellings import suite as spellings

SUITES: dict[str, Suite] = {
    "activations": activations,
    "python": from_python,
    "vmap": batches,
    "loops": loops,
    "spellings": spellings,
    "language": language,
    "kernels": kernels,
    "jobs": jobs,
    "gradbench": gradbench,
    "models": models,
    "first_calls": first_calls,
    "editor": editor,
}
