import sys

from bayesot.cli import main

sys.exit(main())
