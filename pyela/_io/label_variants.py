"""Labels that differ only in letter case, outer spaces, a final point or Unicode variants."""

import unicodedata
from collections.abc import Sequence


def normalise_label(label: object) -> str:
    """Return the text that ``label`` shares with its variants."""
    return unicodedata.normalize("NFKC", str(label)).casefold().strip().rstrip(".")


def find_label_variants(labels: Sequence[object], counts: Sequence[int]) -> list[tuple[int, int]]:
    """Return the index of each variant among ``labels``, and that of its most frequent spelling.

    ``counts`` has each label's number of rows. The most frequent variant comes first.
    """
    index_by_key: dict[str, int] = {}
    variants = []
    for index in sorted(range(len(labels)), key=lambda index: -counts[index]):
        key = normalise_label(labels[index])
        if index_by_key.setdefault(key, index) != index:
            variants.append((index, index_by_key[key]))
    return variants
