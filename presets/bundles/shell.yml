# Commands, the sandbox that confines them, and background jobs.
settings:
  passEnv: { row: sandbox, key: passEnv, combine: append }
  addDir: { row: sandbox, key: addDir, combine: append, holds: paths }
plugins:
  - { id: sandbox, name: dsh:safety/sandbox }
  - { id: namespaces, name: dsh:safety/namespaces }
  - { id: bwrap, name: dsh:safety/bwrap }
  - { id: landlock, name: dsh:safety/landlock }
  - { id: quarantine, name: dsh:safety/quarantine }
  - { id: ports, name: dsh:safety/ports }
  - { id: shell, name: dsh:tools/shell, config: { startFor: [bash, glob, grep] } }
  - { id: bash, name: dsh:tools/bash }
  - { id: jobs, name: dsh:tools/jobs }
  - { id: job-tools, name: dsh:tools/job-tools }
