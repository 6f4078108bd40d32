from nocio.cli import main

main()
