from stslib.cli.main import main

main()
