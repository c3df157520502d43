from hacseg.cli import main

raise SystemExit(main())
