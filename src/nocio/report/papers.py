"""Each reproduction's page."""

from collections.abc import Callable

from nocio.core import Registry
from nocio.papers.catalogue import Reproduction

# Each gives a whole HTML page.
PAGES: Registry[Callable[[Reproduction], str]] = Registry(
    "paper",
    {
        "othman2023": "nocio.report.othman2023:page",
        "othman2023-splice": "nocio.report.othman2023:splice_page",
        "gasmi2025": "nocio.report.gasmi2025:page",
    },
)
