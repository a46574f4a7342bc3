extends: base
bundles: [tui]
