from .display import show as show
from .prior_files import read_priors as read_priors
from .reading import read as read
from .writing import write as write
from .writing import write_table as write_table
