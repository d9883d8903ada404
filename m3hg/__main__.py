from m3hg.cli import main

main()
