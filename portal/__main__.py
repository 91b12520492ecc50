from portal.client.cli import main

main()
