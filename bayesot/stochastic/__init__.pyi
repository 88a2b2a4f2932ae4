from .model import StochasticOT as StochasticOT
from .probabilities import accuracy as accuracy
from .probabilities import log_probabilities as log_probabilities
from .probabilities import stratified_log_probabilities as stratified_log_probabilities
