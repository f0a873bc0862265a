"""The script for spark-submit: `spark-submit [its options] tools/submit.py run --lake URI`."""

from habitus.cli import main

main()
