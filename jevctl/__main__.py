from jevctl.cli.main import main

main()
