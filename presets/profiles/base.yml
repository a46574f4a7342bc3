# What every surface builds on.
bundles: [core, models, safety, shell, files, web, history, compaction, rewind]
