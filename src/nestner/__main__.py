from nestner.cli import main

main()
