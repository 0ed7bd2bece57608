from prefixlab.cli.main import main

raise SystemExit(main())
