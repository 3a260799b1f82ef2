"""From folders of labelled audio to a model."""
