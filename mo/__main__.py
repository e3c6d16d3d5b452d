from mo.cli.main import main

raise SystemExit(main())
