from omt.cli.main import main

main()
