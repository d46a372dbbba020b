"""`python -m m1nd_cli`, for an install whose `m1nd` script cannot be found."""

from m1nd_cli.main import main

main()
