from crossjudge.cli.main import main

main()
