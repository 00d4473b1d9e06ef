from hornbook.cli.app import main

main()
