from .entropy import approximate_entropy as approximate_entropy
from .entropy import fuzzy_entropy as fuzzy_entropy
from .entropy import sample_entropy as sample_entropy
