import sys

from memwell.cli import main

sys.exit(main())
