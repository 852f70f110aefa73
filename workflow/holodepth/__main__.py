import sys

from holodepth.cli import main

sys.exit(main())
