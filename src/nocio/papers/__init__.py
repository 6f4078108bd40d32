"""Each paper's experiments, as configuration of the layers below."""
