from .model import StochasticOT as StochasticOT
from .probabilities import accuracy as accuracy
from .probabilities import log_probabilities as log_probabilities
