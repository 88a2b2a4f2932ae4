"""What the sampled grammars share: the PyMC model, its compiled density, and the sampler."""
