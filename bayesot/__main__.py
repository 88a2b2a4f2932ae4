import sys

from bayesot.cli import script

sys.exit(script())
