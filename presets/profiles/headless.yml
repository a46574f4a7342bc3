extends: base
bundles: [headless]
