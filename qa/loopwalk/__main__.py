from loopwalk.cli.main import main

main()
