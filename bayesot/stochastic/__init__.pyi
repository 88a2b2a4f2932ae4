from .probabilities import accuracy as accuracy
from .probabilities import log_probabilities as log_probabilities
