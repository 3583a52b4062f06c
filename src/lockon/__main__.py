from lockon.cli import main

main()
