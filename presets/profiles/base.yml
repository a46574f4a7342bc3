# What every surface builds on.
bundles: [core, models, safety, shell, platforms, files, web, history, compaction, rewind]
