"""The features of the BioVid table (Walter et al. 2014; Gruss et al. 2015), as Gasmi et al. (2025) use them."""

from nocio.features.biovid.columns import is_similarity, key_of, names, similarity_names
from nocio.features.biovid.trace import Choices
from nocio.features.biovid.trial import describe, similarity, template

__all__ = ["Choices", "describe", "is_similarity", "key_of", "names", "similarity", "similarity_names", "template"]
