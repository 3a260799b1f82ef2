"""From features to log-likelihoods and genre probabilities, and the model file."""
